package simulate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// sending is one object on its way to the API server.
type sending struct {
	*Simulation
	id      cluster.ID
	written *manifest.Object
	step    install.Step
	// request has the object as it is written, with its defaults, and unknown what was said of its unknown fields.
	request admission.Request
	unknown []finding.Finding
	// held is the object that exists, or nil. The request's Old is the same in the request's version.
	held     kube.Object
	revealed cluster.Revealed
}

// outcome is what one way of sending makes of an object, and what admission then says.
type outcome struct {
	admission.Response
	how install.Apply
	// sent is the object that admission gets, and owners its managedFields if they are known.
	sent   kube.Object
	owners []metav1.ManagedFieldsEntry
	// interim, unless it is nil, is what an earlier request of the same apply makes of it.
	interim kube.Object
	// guessed means that it is not known who owns the old fields, and unchanged that the installer makes no request.
	guessed, unchanged bool
}

// send judges an object in the chosen way, and says where another way that the user may mean ends differently.
func (d *sending) send(chosen choice) (*outcome, error) {
	first, err := d.merge(chosen.how)
	if err != nil {
		return nil, err
	}
	var second *outcome
	if chosen.open != settled {
		if second, err = d.merge(chosen.other); err != nil {
			return nil, err
		}
	}
	admitted, err := d.admit(first)
	if err != nil {
		return nil, err
	}
	first.take(admitted)
	if second == nil {
		return first, nil
	}
	if first.unchanged != second.unchanged || second.interim != nil || !equality.Semantic.DeepEqual(first.sent, second.sent) {
		if first.Refused() {
			// The second way may now decide, so the cluster's webhooks must have their say on it too.
			admitted, err = d.admit(second)
		} else {
			admitted, err = d.admitLocally(second.sent)
		}
		if err != nil {
			return nil, err
		}
	}
	second.take(admitted)
	return d.compare(first, second, chosen.open), nil
}

// take puts admission's answer in, after what the way of sending has said.
func (o *outcome) take(admitted admission.Response) {
	admitted.Findings, admitted.Gaps = slices.Concat(o.Findings, admitted.Findings), slices.Concat(o.Gaps, admitted.Gaps)
	o.Response = admitted
}

func (d *sending) admitLocally(object kube.Object) (admission.Response, error) {
	request := d.request
	request.Object = object
	return d.server.AdmitLocally(d.ctx, request)
}

func (d *sending) admit(o *outcome) (response admission.Response, err error) {
	request := d.request
	request.Object = o.sent
	if o.interim != nil {
		if response, err = d.admitLocally(o.interim); err != nil {
			return response, err
		} else if response.Refused() {
			request.Object = o.interim
		}
	}
	if response, err = d.server.Admit(d.ctx, request); err != nil || d.held == nil {
		return response, err
	}
	switch {
	case o.unchanged:
		response.Object = d.held.DeepCopyObject().(kube.Object)
		response.Findings = finding.AsWarnings(response.Findings, "it is unchanged and so not sent, but its next change would be refused: ")
		for i := range response.Gaps {
			response.Gaps[i].Blocking = false
		}
	case o.guessed:
		err = d.doubtGuess(o, &response)
	case d.cluster.Redactor != nil && response.Refused():
		err = d.excuseRedacted(request.Object, &response)
	}
	d.explainRecreate(request.Object, response.Findings)
	return response, err
}

// onlyIn returns the indexes of the errors that the other findings lack.
func onlyIn(findings, other []finding.Finding) (indexes []int) {
	for i, found := range findings {
		isSame := func(f finding.Finding) bool { return f.IsError() && f.Code == found.Code && f.Field == found.Field }
		if found.IsError() && !slices.ContainsFunc(other, isSame) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// compare returns the outcome that counts, with a word on each refusal that only one of two ways meets.
func (d *sending) compare(first, second *outcome, open openQuestion) *outcome {
	onlyFirst, onlySecond := onlyIn(first.Findings, second.Findings), onlyIn(second.Findings, first.Findings)
	if open == whichHelm || second.Refused() {
		for _, i := range onlyFirst {
			if found := &first.Findings[i]; open == whichHelm && !second.Refused() {
				found.Advice = adviceOf(*found) + " Helm 3 accepts it; if you use Helm 3, pass --helm-version 3."
			}
		}
		if first.Refused() {
			return first
		}
	}
	works, fails, refusals := first, second, onlySecond
	if first.Refused() {
		works, fails, refusals = second, first, onlyFirst
	}
	for _, i := range refusals {
		found := fails.Findings[i]
		works.Findings = slices.DeleteFunc(works.Findings, func(f finding.Finding) bool {
			return f.Code == found.Code && f.Field == found.Field
		})
		found.Severity, found.Message = finding.Warning, "if it is applied with "+toolOf(fails.how, open)+": "+found.Message
		found.Advice = adviceOf(found) + howToSay[open]
		if found.Code == finding.FieldConflict && open == whichKubectl {
			found.Severity = finding.Info // It is so for any change to an object that was made in another way.
		}
		works.Findings = append(works.Findings, found)
	}
	if open == whichRecord && len(refusals) > 0 {
		works.Gaps = append(works.Gaps, d.ownersGap("how Helm applies "+d.id.String(), true))
	}
	return works
}

var howToSay = map[openQuestion]string{
	whichHelm:    " To say which Helm you use, pass --helm-version.",
	whichKubectl: " To say how you apply it, pass --server-side or --server-side=false.",
}

func adviceOf(found finding.Finding) string {
	if found.Advice != "" {
		return found.Advice
	}
	entry, _ := finding.Lookup(found.Code)
	return entry.Advice
}

func toolOf(how install.Apply, open openQuestion) string {
	switch isServerSide := how.Method == install.ServerSide; {
	case open == whichHelm:
		return "Helm 3"
	case open == whichRecord && isServerSide:
		return "Helm's server-side apply"
	case open == whichRecord:
		return "Helm's client-side apply"
	case isServerSide && how.ForceConflicts:
		return "server-side apply, as " + how.Manager + " did"
	case isServerSide:
		return "kubectl apply --server-side"
	}
	return "kubectl apply"
}

// explainRecreate tells why a switch to the strategy Recreate is refused for a field that the input does not have.
func (d *sending) explainRecreate(sent kube.Object, findings []finding.Finding) {
	const field = "spec.strategy.rollingUpdate"
	deployment, isDeployment := sent.(*appsv1.Deployment)
	if !isDeployment || deployment.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType ||
		gjson.GetBytes(d.written.JSON, field).IsObject() {
		return
	}
	for i := range findings {
		if found := &findings[i]; found.Code == finding.InvalidField && found.Field == field {
			found.Message += "; the Deployment has that field already, and server-side apply does not remove it"
			found.Advice = fmt.Sprintf("Keep RollingUpdate, with maxSurge: 0 and maxUnavailable: 1. Or first run: "+
				`kubectl -n %s patch deployment %s -p '{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}'`,
				d.id.Namespace, d.id.Name)
		}
	}
}

var bracketed = regexp.MustCompile(`\[[^\]]*\]`)

// excuseRedacted takes back what validation says of the values that a snapshot has replaced and the update leaves alone.
func (d *sending) excuseRedacted(sent kube.Object, response *admission.Response) error {
	document, err := json.Marshal(sent)
	if err != nil || !redact.In(document) {
		return err
	}
	alone, err := d.admitLocally(d.guess(install.Apply{}))
	if err != nil {
		return err
	}
	for _, i := range slices.Backward(onlyIn(response.Findings, alone.Findings)) {
		found, at := response.Findings[i], gjson.ParseBytes(document)
		if found.Field != "" {
			at = at.Get(bracketed.ReplaceAllStringFunc(found.Field, func(key string) string {
				return "." + gjson.Escape(strings.Trim(key, "[]"))
			}))
		}
		if found.Code != finding.InvalidField || !redact.In([]byte(at.Raw)) {
			continue
		}
		response.Findings = slices.Delete(response.Findings, i, i+1)
		if at.Type != gjson.String {
			response.Gaps = append(response.Gaps, finding.Gap{
				Code: finding.Redacted, Subject: d.id.Object(), What: "whether " + d.id.String() + " is valid after the update",
				Why:      "a rule reads values that others have set, which a snapshot does not keep; run this on the live cluster",
				Blocking: true,
			})
		}
	}
	return nil
}
