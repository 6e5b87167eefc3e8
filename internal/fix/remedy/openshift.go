package remedy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/willrun/willrun/internal/admission/scc"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/yamledit"
)

// securityConstraints unsets what OpenShift would assign anyway. Only for what is left does it grant a wider constraint.
func (s Scene) securityConstraints() (remedies []Remedy) {
	for _, found := range s.Findings {
		w := s.workload(found.Object)
		// A grant that an injected container needs would be given to the pod's own too, so that is left to a person.
		if found.Code != finding.ConstraintRefuses || found.Rule != "" || w == nil {
			continue
		}
		for _, remedy := range w.meetConstraints() {
			remedy.Answers = []finding.Finding{found}
			remedies = append(remedies, remedy)
		}
	}
	return remedies
}

func (w *workload) meetConstraints() []Remedy {
	asIs, known := w.judgeConstraints(w.content)
	if !known || asIs.Admitted() {
		return nil
	}
	if asIs.Nearest == nil || w.unchangeable(w.name) {
		return w.grant(asIs.Wider)
	}
	goals, unset := w.unpin(asIs.Nearest.Violations)
	content := w.content
	for _, goal := range goals {
		content, _ = yamledit.Set(goal.Field, goal.Want).On(content) // Each field is there.
	}
	unpinned, _ := w.judgeConstraints(content)
	if !unpinned.Admitted() && (unpinned.Wider == nil || asIs.Wider != nil && asIs.Wider.Width <= unpinned.Wider.Width) {
		return w.grant(asIs.Wider)
	}
	unpinning := w.remedy("unset "+unset.String()+", so that OpenShift assigns the namespace's own",
		"The image must work under any user ID, with group 0.", goals)
	return append(unpinning, w.grant(unpinned.Wider)...)
}

func (w *workload) judgeConstraints(content any) (verdict scc.Verdict, known bool) {
	pod, namespace := &corev1.Pod{}, cluster.Get[corev1.Namespace](w.Cluster, "", w.name.Namespace)
	if template, _ := w.templatePath.In(content); namespace == nil || !convert(template, pod) {
		return scc.Verdict{}, false
	}
	kube.Scheme.Default(pod)
	pod.Spec.ServiceAccountName = w.account()
	return scc.Judge(context.Background(), w.Cluster, pod, namespace, nil), true
}

func (w *workload) account() string {
	return cmp.Or(w.pod.Spec.ServiceAccountName, w.pod.Spec.DeprecatedServiceAccount, "default")
}

// unpin takes the refused IDs out of each security context. User 0 and an SELinux type stay: the program needs those.
func (w *workload) unpin(violations []scc.Violation) (goals []Goal, unset words) {
	for _, violation := range violations {
		template, _ := w.templatePath.In(w.content)
		path, value := resolve(template, violation.Field)
		isID := slices.Contains([]string{"fsGroup", "supplementalGroups"}, violation.Setting) ||
			violation.Setting == "runAsUser" && value != 0.0 || violation.Setting == "seLinuxOptions" && asMap(value)["type"] == nil
		if path == nil || !isID {
			continue
		}
		at := w.templatePath.To(path[:len(path)-1]...)
		i := slices.IndexFunc(goals, func(goal Goal) bool { return slices.Equal(goal.Field, at) })
		if i < 0 {
			i, goals = len(goals), append(goals, Goal{at, maps.Clone(asMap(field(w.content, at...)))})
		}
		delete(asMap(goals[i].Want), violation.Setting)
		unset.add(violation.Setting)
	}
	return goals, unset
}

// grant binds one constraint to the pod's service account, in its namespace alone.
func (w *workload) grant(wider *scc.Trial) []Remedy {
	if wider == nil {
		return nil
	}
	account, namespace := w.account(), w.name.Namespace
	object := func(kind string, fields map[string]any) map[string]any {
		fields["apiVersion"], fields["kind"] = rbacv1.SchemeGroupVersion.String(), kind
		fields["metadata"] = map[string]any{"name": account + "-scc-" + wider.Constraint, "namespace": namespace}
		return fields
	}
	rule := &Rule{Namespace: namespace, Allows: fmt.Sprintf("whatever %s %s allows, to the pods of service account %s/%s", scc.Kind.Kind, wider.Constraint, namespace, account)}
	role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: scc.RolePrefix + wider.Constraint}
	if cluster.Get[rbacv1.ClusterRole](w.Cluster, "", role.Name) == nil {
		role.Kind, role.Name = "Role", account+"-scc-"+wider.Constraint
		rule.Objects = append(rule.Objects, object("Role", map[string]any{"rules": yamledit.Plain([]rbacv1.PolicyRule{scc.Grant(wider.Constraint)})}))
	}
	rule.Objects = append(rule.Objects, object("RoleBinding", map[string]any{
		"roleRef": yamledit.Plain(role), "subjects": yamledit.Plain([]rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: namespace}}),
	}))
	cost := "Whoever can create a pod in the namespace can use that account."
	if account == "default" {
		cost = "Every pod of the namespace that names no account gets it too; give this one an account of its own."
	}
	return []Remedy{{
		Summary: fmt.Sprintf("let service account %s/%s use the constraint %s, the narrowest that admits the pod", namespace, account, wider.Constraint),
		Cost:    cost, Rule: rule,
	}}
}
