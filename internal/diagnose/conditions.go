package diagnose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/tidwall/gjson"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// ObjectNotReady is given for any object whose own status says so.
var ObjectNotReady = finding.Define(finding.Entry{
	Code:    "object-not-ready",
	Summary: "An object's own status says that it does not work.",
	Explanation: `Controllers write conditions into the objects that they act on, such as Ready, Accepted or Synced. The pods can be ready
while a Certificate is not issued or a route is not accepted. It is an error if the controller has given up, or if the state has lasted for
ten minutes. Before that it is only information. The message is the controller's own.`,
	Advice: "Follow the message. The controller's log and `kubectl describe` of the object say more.",
})

// The types of condition that tell of a fault: by being false, or by being true. Others, such as Active, tell of a state.
var (
	soundIfTrue = []string{
		"Ready", "Available", "Accepted", "ResolvedRefs", "Programmed", "Synced", "Reconciled", "Healthy", "ScalingActive", "AbleToScale",
	}
	soundIfFalse = []string{"Stalled", "Degraded", "Failed", "Failure", "Error", "NotReady"}
	// intendedReasons are those of a state that the user has asked for, or that waits for a first use.
	intendedReasons = []string{"ScalingDisabled", "Suspended", "Paused", "ReconcilePaused", "ReconciliationPaused", "Hibernated", "Stopped"}
)

// conditionLists are where the conditions are: the object's own, and those of Gateway API for each parent or listener.
var conditionLists = []struct{ path, name, noun string }{
	{"[status]", "", ""},
	{"status.parents", "parentRef.name", "parent"},
	{"status.ancestors", "ancestorRef.name", "parent"},
	{"status.listeners", "name", "listener"},
}

// trouble is what a status says is wrong.
type trouble struct {
	message string
	since   time.Time
	// isFinal means that the controller has given up, and isProgress that it only says that it is at work.
	isFinal, isProgress bool
}

// statusOf reads an object's own status. Of one that was not named, it leaves out what the object's owner will tell.
func (e *examination) statusOf(object kube.Object, isNamed bool) (found finding.Finding, isTroubled bool) {
	kind, owner := kube.KindOf(object), metav1.GetControllerOf(object)
	if slices.Contains(workloadKinds, kind) || !isNamed && owner != nil && !isBuiltIn(owner) {
		return found, false
	}
	document := gjson.ParseBytes(documentOf(object))
	if document.Get("spec.suspend").Bool() || document.Get("spec.paused").Bool() {
		return found, false
	}
	said := cmp.Or(badCondition(document), badPhase(document), byKstatus(object, document))
	if said == nil && isNamed && e.lacksStatus(kind, document) {
		said = &trouble{message: "no controller has written its status", isProgress: true}
	} else if said == nil {
		return found, false
	}
	found = finding.Finding{
		Code: ObjectNotReady, Severity: finding.Error, Stage: finding.Connect, Object: cluster.ObjectOf(object),
		Message: said.message + since("since", said.since),
	}
	if !said.isFinal {
		found.MayClear = "its controller may still succeed"
	}
	switch begun := cmp.Or(said.since, object.GetCreationTimestamp().Time); {
	case said.isFinal:
	case e.knownWithin(defaultProgressDeadline, begun):
		found.Severity = finding.Info
	case said.isProgress || kind.Kind == "HorizontalPodAutoscaler":
		found.Severity = finding.Warning
	}
	return found, true
}

// lacksStatus reports whether a custom resource has none, although its CRD provides for conditions.
func (e *examination) lacksStatus(kind schema.GroupKind, document gjson.Result) bool {
	if len(document.Get("status").Map()) > 0 {
		return false
	}
	definition := e.cluster.Definition(kind)
	return definition != nil && slices.ContainsFunc(definition.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
			return false
		}
		_, hasConditions := v.Schema.OpenAPIV3Schema.Properties["status"].Properties["conditions"]
		return hasConditions
	})
}

func documentOf(object kube.Object) []byte {
	document, _ := json.Marshal(object) // It was decoded from JSON.
	return document
}

func badCondition(document gjson.Result) (worst *trouble) {
	for _, list := range conditionLists {
		for _, part := range document.Get(list.path).Array() {
			for _, condition := range part.Get("conditions").Array() {
				kind, state, reason := condition.Get("type").Str, condition.Get("status").Str, condition.Get("reason").Str
				isBad := state == "False" && slices.Contains(soundIfTrue, kind) || state == "True" && slices.Contains(soundIfFalse, kind)
				// Some controllers never clear an old fault, and say with Ready that it is over.
				isOver := list.name == "" && kind != "Stalled" && slices.Contains(soundIfFalse, kind) &&
					part.Get(`conditions.#(type=="Ready").status`).Str == "True"
				if !isBad || isOver || slices.Contains(intendedReasons, reason) {
					continue
				}
				said := &trouble{message: "its status says " + kind + "=" + state, since: condition.Get("lastTransitionTime").Time()}
				if list.name != "" {
					said.message += fmt.Sprintf(" for %s %s", list.noun, part.Get(list.name).Str)
				}
				detail := slices.DeleteFunc([]string{reason, condition.Get("message").Str}, func(text string) bool { return text == "" })
				if len(detail) > 0 {
					said.message += " (" + quote(strings.Join(detail, ": ")) + ")"
				}
				said.isFinal = kind == "Stalled" || kind == "Accepted" && reason != "Pending"
				if worst == nil || said.isFinal && !worst.isFinal {
					worst = said
				}
			}
		}
	}
	return worst
}

// badPhase is for the controllers that write one word, and no condition.
func badPhase(document gjson.Result) *trouble {
	for _, path := range []string{"status.phase", "status.state", "status.health.status"} {
		word := document.Get(path).Str
		if slices.Contains([]string{"failed", "failure", "error", "degraded"}, strings.ToLower(word)) {
			// A backup or another task that has ended is history.
			isHistory := document.Get("status.[completionTimestamp,completionTime,stoppedAt,finishedAt].0").Exists()
			said := &trouble{message: fmt.Sprintf("its %s is %s", path, word), isProgress: isHistory}
			if message := document.Get("status.message").Str; message != "" {
				said.message += " (" + quote(message) + ")"
			}
			return said
		}
	}
	return nil
}

// byKstatus finds what is left: a change that no controller has seen, work that goes on, and a deletion that does not end.
func byKstatus(object kube.Object, document gjson.Result) *trouble {
	content, err := kube.ToUnstructured(object)
	if err != nil {
		return nil
	}
	// It fails on a status that does not follow the conventions, which then says nothing.
	result, err := status.Compute(content)
	switch {
	case err != nil || result.Status == status.CurrentStatus:
		return nil
	case result.Status == status.TerminatingStatus:
		return &trouble{
			message: "it is being deleted, and waits for the finalizers " + strings.Join(object.GetFinalizers(), ", "),
			since:   object.GetDeletionTimestamp().Time, isProgress: true,
		}
	case slices.Contains(intendedReasons, document.Get(`status.conditions.#(type=="Ready").reason`).Str):
		return nil
	}
	said := &trouble{message: "its controller has not finished with it (" + quote(result.Message) + ")", isProgress: true}
	for _, condition := range document.Get("status.conditions").Array() {
		if at := condition.Get("lastTransitionTime").Time(); at.After(said.since) {
			said.since = at
		}
	}
	return said
}
