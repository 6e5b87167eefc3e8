package connect

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/rules"
)

// BindingMissesPods is the code of this file's rule.
var BindingMissesPods = finding.Define(finding.Entry{
	Code:    "binding-misses-pods",
	Summary: "A binding gives its rights to another service account than the one that the pods use.",
	Explanation: `A subject of a binding has a namespace of its own, and "kubectl apply -n" does not change it. If a manifest is moved to
another namespace, its bindings still name the old one. The pods start, and their requests are answered with "forbidden". The same happens
if the account's name is misspelt, or if the pods lack serviceAccountName.`,
	Advice: "Make the binding's subject and the pods' service account the same, in name and namespace.",
})

func init() {
	Rules.Add(rule{
		Code: BindingMissesPods, Stage: finding.Connect, For: bindingKinds, Check: bindingMissesPods,
		Reads: append(workloadReads(), rules.Read{Kind: serviceAccountKind, IfUnread: rules.NoGap}),
	})
}

func bindingMissesPods(v *rules.View, s *Subject) {
	accounts := bindingOf(s.Object).accounts
	for i, account := range accounts {
		if account.Name == "" {
			continue
		}
		candidates := slices.DeleteFunc(slices.Clone(s.neighbours(v)), func(w *Workload) bool {
			return slices.Contains(accounts, accountID(w.ID.Namespace, w.Account()))
		})
		at := slices.IndexFunc(candidates, func(w *Workload) bool { return s.isMeantFor(v, account, w) })
		if at < 0 {
			continue
		}
		if user, _ := s.userOf(v, account); user != nil {
			continue
		}
		if found, isWrong := s.missedPods(v, i, account, candidates[at]); isWrong {
			v.Add(found)
		}
	}
}

type workloadsByApplication map[string][]*Workload

// neighbours are the workloads that come with the subject. For an installed one they are those of its Helm release.
func (s *Subject) neighbours(v *rules.View) []*Workload {
	if s.Sent == nil {
		return s.releaseNeighbours(v)
	}
	return rules.Memo(v, "applications", func() workloadsByApplication {
		index := workloadsByApplication{}
		for _, w := range s.Made {
			if w.Sent != nil {
				index[w.Sent.Application] = append(index[w.Sent.Application], w)
			}
		}
		return index
	})[s.Sent.Application]
}

// releaseNeighbours goes by the label that charts and kustomizations put on all that they install.
func (s *Subject) releaseNeighbours(v *rules.View) []*Workload {
	const label = "app.kubernetes.io/instance"
	instance := s.Object.GetLabels()[label]
	if instance == "" {
		return nil
	}
	return rules.Memo(v, [2]string{label, s.ID.Namespace}, func() workloadsByApplication {
		index := workloadsByApplication{}
		all, _ := s.Workloads(v, s.ID.Namespace)
		for _, w := range all {
			index[w.Pod.Labels[label]] = append(index[w.Pod.Labels[label]], w)
		}
		return index
	})[instance]
}

// isMeantFor reports whether a subject is the workload's account but for one slip.
func (s *Subject) isMeantFor(v *rules.View, account cluster.ID, w *Workload) bool {
	own := accountID(w.ID.Namespace, w.Account())
	switch {
	case own.Namespace != account.Namespace:
		return own.Name == account.Name && (own.Name != "default" || s.Sent != nil && !s.bound(v)[own])
	case s.Sent == nil || s.bound(v)[own]:
		return false
	case s.Brought[account] != nil:
		// A workload that is named like the account, and names none.
		return own.Name == "default" && account.Name == w.ID.Name && !s.isNamedByCustomResource(account)
	}
	return prose.Nearest(account.Name, []string{own.Name}) != ""
}

// isNamedByCustomResource reports whether an operator's pods may use the account.
func (in *Install) isNamedByCustomResource(account cluster.ID) bool {
	for id, sent := range in.Brought {
		if !kube.IsBuiltInGroup(id.Group) && bytes.Contains(sent.Written.JSON, []byte(`AccountName":"`+account.Name+`"`)) {
			return true
		}
	}
	return false
}

func (s *Subject) missedPods(v *rules.View, index int, account cluster.ID, w *Workload) (found finding.Finding, isWrong bool) {
	own := accountID(w.ID.Namespace, w.Account())
	exists := s.Brought[account] != nil || v.Get(serviceAccountKind, account.Namespace, account.Name) != nil
	found = finding.Finding{Severity: finding.Warning, Field: fmt.Sprintf("subjects[%d]", index)}
	switch {
	case s.Brought[account] != nil && own.Name == "default" && own.Namespace == account.Namespace:
		found.Message = fmt.Sprintf("it binds %s, which no pod uses; %s has no serviceAccountName", account, w.ID)
		found.Edit = &finding.Edit{
			Summary: fmt.Sprintf("run the pods as the account %s", account.Name), Object: w.ID.Object(),
			Fields: []finding.FieldValue{{Path: podPath(w.ID.Kind, "serviceAccountName"), Value: account.Name}},
		}
		return found, true
	case s.Brought[account] != nil, exists && account.Name != "default":
		return found, false // An account that was made on purpose may serve a token, or pods that come later.
	case exists || v.MayExist(account):
		found.Message = fmt.Sprintf("it binds %s, but %s runs as %s", account, w.ID, own)
	default:
		found.Severity = finding.Error
		found.Message = fmt.Sprintf("it binds %s, which does not exist; %s runs as %s, and does not get these rights", account, w.ID, own)
	}
	found.Edit = &finding.Edit{Summary: "bind " + own.String(), Fields: []finding.FieldValue{{
		Path: []any{"subjects", index}, Value: map[string]any{"kind": own.Kind, "name": own.Name, "namespace": own.Namespace},
	}}}
	return found, true
}

// podPath leads to a field of the pod's spec in a workload.
func podPath(kind, field string) []any { return remedy.TemplatePath(kind).To("spec", field) }
