package connect

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var serviceSelectsNothing = finding.Define(finding.Entry{
	Code:    "service-selects-nothing",
	Summary: "No pod has the labels that a Service selects.",
	Explanation: `The Service gets no endpoints, so every connection to it is refused. It is an error where a label is plainly misspelt. ` +
		`Nothing is said where an operator may make the pods, or where a pod may add the label itself, as a leader does.`,
	Advice: "Give the Service's selector the labels of the pod template.",
})

func init() {
	Rules.Add(rule{
		Code: serviceSelectsNothing, Stage: finding.Connect, For: kinds(serviceRead.Kind), Check: checkSelector,
		Reads: slices.Concat(workloadReads(), rules.AccessReads(), []rules.Read{serviceRead}),
	})
}

func checkSelector(v *rules.View, s *Subject) {
	service, ok := s.Object.(*corev1.Service)
	if !ok || len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName || len(s.backends(v, service)) > 0 {
		return
	}
	// A workload that was not read and has no pods gives it no endpoints either.
	all, _ := s.Workloads(v, service.Namespace)
	complete := !v.MayExist(cluster.ID{GroupKind: podRead.Kind, Namespace: s.ID.Namespace}) &&
		(len(s.Made) == 0 || !v.MayExist(cluster.ID{GroupKind: workloadKinds[0], Namespace: s.ID.Namespace}))
	found := finding.Finding{
		Severity: finding.Warning, Field: "spec.selector",
		Message: fmt.Sprintf("no pod in namespace %s has the labels %s", service.Namespace, labels.Set(service.Spec.Selector)),
	}
	near, corrected, isSlip := nearestLabels(templateSelector(service), all)
	if !isSlip && s.mayGetPods(v, service, all) {
		return
	}
	if near == nil {
		near, corrected = s.onlyUnselected(v, service, all)
	}
	elsewhere := slices.IndexFunc(s.Made, func(w *Workload) bool {
		return near == nil && labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(labels.Set(w.Pod.Labels))
	})
	switch {
	case near != nil:
		found.Message += fmt.Sprintf("; the pods of %s have %s", near.ID, differenceOf(corrected, service.Spec.Selector))
	case !complete:
		v.AddGap(finding.Gap{
			Code: finding.NotRead, Subject: s.ID.Object(), What: "the pods of " + s.ID.String(),
			Why: "none that it selects is known, and not all workloads of its namespace were seen",
		})
		return
	case elsewhere >= 0:
		found.Message += "; the pods of " + s.Made[elsewhere].ID.String() + " have them, and a Service selects only in its own namespace"
	}
	if isSlip && complete && len(s.ordersIn(v, service.Namespace)) == 0 {
		found.Severity = finding.Error
	}
	if only, _ := s.onlyUnselected(v, service, all); isSlip || only != nil && only == near {
		selector := map[string]any{}
		for key, value := range labels.Merge(service.Spec.Selector, corrected) {
			if _, kept := corrected[key]; kept || slices.Contains(controllerLabels, key) {
				selector[key] = value
			}
		}
		found.Facts = setField("select the pods of "+near.ID.String(), []any{"spec", "selector"}, selector)
	}
	v.Add(found)
}

// onlyUnselected returns the workload that a Service is surely for, with its labels: its application has no other in the
// namespace, and no other Service selects it. It may be nil.
func (s *Subject) onlyUnselected(v *rules.View, service *corev1.Service, all []*Workload) (*Workload, labels.Set) {
	own := slices.DeleteFunc(slices.Clone(all), func(w *Workload) bool {
		return s.Sent == nil || w.Sent == nil || w.Sent.Application != s.Sent.Application || rules.Finishes(w.ID)
	})
	if len(own) != 1 {
		return nil, nil
	}
	others, _ := rules.List[corev1.Service](v, service.Namespace)
	if slices.ContainsFunc(others, func(other *corev1.Service) bool { return slices.Contains(s.backends(v, other), own[0]) }) {
		return nil, nil
	}
	selector := labels.Set{}
	for key, value := range gjson.GetBytes(own[0].Sent.Written.JSON, "spec.selector.matchLabels").Map() {
		selector[key] = value.Str
	}
	if len(selector) == 0 {
		return nil, nil
	}
	return own[0], selector
}

// nearestLabels finds the workload that a selector misses by one label, and the selector that would take it.
// It is a slip if a key or a value is misspelt, and no other workload is as near.
func nearestLabels(selector map[string]string, all []*Workload) (near *Workload, corrected labels.Set, isSlip bool) {
	slips := 0
	for _, w := range all {
		own, slip := correctedFor(selector, w.Pod.Labels)
		if own == nil || rules.Finishes(w.ID) && near != nil {
			continue
		}
		if slip && !maps.Equal(own, corrected) {
			slips++
		}
		if near == nil || slip && slips == 1 && !isSlip {
			near, corrected, isSlip = w, own, slip
		}
	}
	return near, corrected, isSlip && slips == 1
}

func correctedFor(selector, have map[string]string) (corrected labels.Set, isSlip bool) {
	var wrong []string
	for key, value := range selector {
		if own, has := have[key]; !has || own != value {
			wrong = append(wrong, key)
		}
	}
	if len(wrong) != 1 {
		return nil, false
	}
	key, corrected := wrong[0], maps.Clone(selector)
	if own, has := have[key]; has {
		corrected[key] = own
		if isSlip = prose.IsSlip(selector[key], own); isSlip || len(selector) > 1 {
			return corrected, isSlip
		}
		return nil, false
	}
	for _, other := range slices.Sorted(maps.Keys(have)) {
		// The two usual spellings of one label are as good as a slip.
		isSame := prose.IsSlip(key, other) || slices.Contains(nameLabels, key) && slices.Contains(nameLabels, other)
		if have[other] == selector[key] && isSame {
			delete(corrected, key)
			corrected[other] = have[other]
			return corrected, true
		}
	}
	return nil, false
}

// nameLabels say which program a pod runs.
var nameLabels = []string{"app.kubernetes.io/name", "app", "k8s-app", "name"}

func differenceOf(corrected labels.Set, selector map[string]string) labels.Set {
	different := maps.Clone(corrected)
	maps.DeleteFunc(different, func(key, value string) bool { return selector[key] == value })
	return different
}

// mayGetPods reports whether something may yet make the pods that a Service selects, or label them.
func (s *Subject) mayGetPods(v *rules.View, service *corev1.Service, all []*Workload) bool {
	// Monitoring charts bring such a Service for each part of the control plane, which a managed cluster does not show.
	if service.Namespace == metav1.NamespaceSystem && service.Spec.ClusterIP == corev1.ClusterIPNone {
		return true
	}
	selector := labels.Set(service.Spec.Selector).String()
	if strings.Contains(selector, "gateway-name=") || slices.ContainsFunc(s.ordersIn(v, service.Namespace), func(order *rules.Sent) bool {
		// A Rollout, for one, has the labels in a template of its own.
		values := slices.Collect(maps.Values(service.Spec.Selector))
		return isNamedAfter(selector, order) || !slices.ContainsFunc(values, func(value string) bool {
			return !bytes.Contains(order.Written.JSON, []byte(strconv.Quote(value)))
		})
	}) {
		return true
	}
	authorizer := rules.Memo(v, "for Services", v.Authorizer)
	return slices.ContainsFunc(all, func(w *Workload) bool {
		if s.Sent != nil && w.Sent == nil || w.ID.Kind == "Job" {
			return false
		}
		may := func(verb, group, resource string) bool {
			return authorizer.Allows(v.Context(), access.Request{
				User: access.ServiceAccount(w.ID.Namespace, w.Account()), Namespace: w.ID.Namespace,
				Verb: verb, APIGroup: group, Resource: resource,
			})
		}
		// An operator that is installed has made its pods by now.
		if s.Sent != nil && (may("create", "", "pods") || may("create", "apps", "deployments") || may("create", "apps", "statefulsets")) {
			return true
		}
		for key, value := range service.Spec.Selector {
			if own, has := w.Pod.Labels[key]; has && own != value {
				return false
			}
		}
		return may("patch", "", "pods") || may("update", "", "pods")
	})
}
