package gatekeeper

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var shared = controlplane.Shared{Options: controlplane.Options{Gatekeeper: true}}

func TestMain(m *testing.M) {
	defer shared.Stop()
	m.Run()
}

// response is what a client learns from a request.
type response struct {
	refused bool
	// denials and warnings are lines of the form "[constraint] message".
	denials, warnings []string
	mutated           string
}

func (o *response) HandleWarningHeader(_ int, _, text string) { o.warnings = append(o.warnings, text) }

func (o *response) String() string {
	slices.Sort(o.denials)
	slices.Sort(o.warnings)
	return fmt.Sprintf("refused=%t denials=%q warnings=%q mutated=%s", o.refused, o.denials, o.warnings, o.mutated)
}

const mutatedFields = "[metadata.labels.mirrored,spec.containers.0.image,spec.containers.0.args]"

var denialLine = regexp.MustCompile(`(?m)(?:denied the request: |^)(\[[a-z-]+\] .*)$`)

func realResponse(ctx context.Context, t *testing.T, cp *controlplane.ControlPlane, object *manifest.Object) *response {
	result, config := &response{}, rest.CopyConfig(cp.Config)
	config.WarningHandler, config.WarningHandlerWithContext = result, nil
	resource, _ := meta.UnsafeGuessKindToResource(object.GVK)
	if Owns(object.GVK.GroupKind()) && object.GVK.Group != TemplateGroup {
		resource.Resource = strings.ToLower(object.GVK.Kind)
	}
	created, err := dynamic.NewForConfigOrDie(config).Resource(resource).Namespace(object.Namespace).
		Create(ctx, content(t, object), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		result.refused = strings.Contains(err.Error(), `admission webhook "validation.gatekeeper.sh" denied`)
		for _, line := range denialLine.FindAllStringSubmatch(err.Error(), -1) {
			result.denials = append(result.denials, line[1])
		}
		return result
	}
	document, err := created.MarshalJSON()
	must(t, err)
	result.mutated = gjson.GetBytes(document, mutatedFields).Raw
	return result
}

var findingText = regexp.MustCompile(`^Gatekeeper constraint \w+/(\S+) (?:denies it|warns): (?:.*its CEL says only: (.*)\)|(.*))$`)

func ownResponse(t *testing.T, e *Engine, object *manifest.Object) *response {
	result, request := &response{}, creation(object)
	_, mutated := admit(t, e, request)
	decision, err := e.Validate(t.Context(), request)
	must(t, err)
	for _, found := range decision.Findings {
		lines := &result.warnings
		if found.Severity == finding.Error {
			result.refused, lines = true, &result.denials
		}
		if parts := findingText.FindStringSubmatch(found.Message); parts != nil {
			for message := range strings.SplitSeq(parts[2]+parts[3], "; ") {
				*lines = append(*lines, "["+parts[1]+"] "+message)
			}
		}
	}
	if !result.refused {
		result.mutated = gjson.GetBytes(mutated, mutatedFields).Raw
	}
	return result
}

func TestVerdictsAreThoseOfTheRealWebhooks(t *testing.T) {
	cp, e := shared.Get(t), fixture(t)
	cp.Apply(t, "", testdata(t, "cluster.yaml"))
	for _, object := range parse(t, testdata(t, "policies.yaml")) {
		// A constraint's kind is served a moment before the webhook has its template.
		controlplane.Eventually(t, func(context.Context) error { return cp.TryApply(t, "", string(object.JSON)) })
	}
	// Gatekeeper takes up each policy a moment after it is stored, so all must agree in one round.
	controlplane.Eventually(t, func(ctx context.Context) error {
		for _, request := range requests {
			object := parse(t, request.object)[0]
			if got, want := ownResponse(t, e, object).String(), realResponse(ctx, t, cp, object).String(); got != want {
				return fmt.Errorf("%s:\nwillrun:    %s\nGatekeeper: %s", request.name, got, want)
			}
		}
		return nil
	})
}

func TestLabelGuardAgreesWithTheRealWebhook(t *testing.T) {
	cp, guard := shared.Get(t), fixture(t).LabelGuard()
	for _, label := range []string{ignoreLabel, "other"} {
		namespace := "{apiVersion: v1, kind: Namespace, metadata: {name: labelled, labels: {" + label + ": x}}}"
		decision, err := guard.Validate(t.Context(), creation(parse(t, namespace)[0]))
		must(t, err)
		if refusal := cp.TryApply(t, "", namespace); (refusal != nil) != (len(decision.Findings) > 0) {
			t.Errorf("with the label %s willrun finds %v, and Gatekeeper says %v", label, decision.Findings, refusal)
		}
	}
}
