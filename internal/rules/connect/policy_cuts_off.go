package connect

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/netpol"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var policyCutsOff = finding.Define(finding.Entry{
	Code:    "policy-cuts-off",
	Summary: "A new or changed network policy blocks a connection of something that is installed already.",
	Explanation: `A policy acts at once on every pod that it selects, also on those that the input does not bring. A default deny ` +
		`often takes DNS from them, or shuts out the ingress controller or the API server.`,
	Advice: "Add a policy that allows the connection, in the same change.",
})

func init() {
	var policyKinds []schema.GroupKind
	for _, kind := range netpol.Kinds() {
		if kind.Namespaced && strings.HasSuffix(kind.Kind, "Policy") {
			policyKinds = append(policyKinds, kind.GroupKind)
		}
	}
	Rules.Add(rule{
		Code: policyCutsOff, Stage: finding.Connect, For: policyKinds, Check: checkNewPolicy,
		Reads: slices.Concat(proxyReads(), apiClientReads(), webhookReads()),
	})
}

type refusalsByPolicy map[cluster.ID][]finding.Finding

func checkNewPolicy(v *rules.View, s *Subject) {
	if s.Sent == nil || isUnchanged(s.previous(s.Object), s.Object) {
		return
	}
	all := rules.Memo(v, s.ID.Namespace, func() refusalsByPolicy { return s.cutOff(v) })[s.ID]
	for _, found := range all[:min(len(all), 5)] {
		v.Add(found)
	}
	if len(all) > 5 {
		v.Add(finding.Finding{Severity: finding.Warning, Message: "it blocks " + prose.Count(len(all)-5, "more connection")})
	}
}

func isUnchanged(old, current kube.Object) bool {
	var before, after struct{ Spec, Specs any }
	return readCustom(old, &before) && readCustom(current, &after) && equality.Semantic.DeepEqual(before, after)
}

// cutOff asks about the connections of what is installed in the subject's namespace. Each refusal goes to one policy of the input.
func (s *Subject) cutOff(v *rules.View) refusalsByPolicy {
	all := refusalsByPolicy{}
	ask := func(object kube.Object, id cluster.ID, implied ...func(*rules.View, *Subject) []connection) {
		if s.Brought[id] != nil {
			return // It is a subject itself.
		}
		other := &Subject{ID: id, Object: object, Install: s.Install}
		for _, connections := range implied {
			for _, c := range connections(v, other) {
				r := other.refusalOf(v, c)
				if r == nil {
					continue
				}
				r.connection.from, r.connection.to, r.because = r.nameOf("from"), r.nameOf("to"), ""
				found := s.blocked(v, r)
				found.Severity, found.Field = finding.Warning, ""
				for _, policy := range r.policies() {
					current := v.Get(policy.GroupKind, policy.Namespace, policy.Name)
					if policy.Namespace == s.ID.Namespace && s.Brought[policy] != nil && !isUnchanged(s.previous(current), current) {
						all[policy] = append(all[policy], found)
						break
					}
				}
			}
		}
	}
	for _, kind := range slices.Concat(webhookKinds, kinds(ingressRead.Kind), routeKinds[:1]) {
		namespace, connections := s.ID.Namespace, fromProxies
		if slices.Contains(webhookKinds, kind) {
			namespace, connections = "", fromAPIServer
		} else if kind.Group == gatewayGroup && !v.HandWritten() && !v.Serves(gatewayGroup) {
			continue
		}
		objects, _ := v.List(kind, namespace)
		for _, object := range objects {
			if namespace != "" || slices.ContainsFunc(callsOf(object), func(c call) bool { return c.namespace == s.ID.Namespace }) {
				ask(object, cluster.IDOf(object), connections)
			}
		}
	}
	workloads, _ := s.Workloads(v, s.ID.Namespace)
	for _, w := range workloads {
		if w.Sent == nil && !w.Predicted && w.ID.Kind != "Job" && !podutil.IsPodTerminal(w.Pod) {
			ask(w.Pod, w.ID, toDNS, toAPIServer)
		}
	}
	return all
}
