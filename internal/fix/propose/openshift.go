package propose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/willrun/willrun/internal/admission/scc"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/yamledit"
)

// securityConstraints unsets what OpenShift would assign anyway. Only for what is left does it grant a wider constraint.
func (in Input) securityConstraints() (remedies []remedy.Remedy) {
	for _, found := range in.Findings {
		// A grant that an injected container needs would be given to the pod's own too, so that is left to a person.
		if found.Code != finding.ConstraintRefuses || found.Rule != "" {
			continue
		}
		if w := in.workload(found.Object); w != nil {
			remedies = append(remedies, answering(found, w.meetConstraints(found))...)
		}
	}
	return remedies
}

func (w *workload) meetConstraints(found finding.Finding) []remedy.Remedy {
	goals, unset := w.unsetIDs(found.Refused)
	if len(goals) == 0 || !w.canHarden(w.Name) {
		return w.grant(found.Narrowest.Name)
	}
	const cost = "The image must work under any user ID, with group 0."
	unsetting := w.Propose("unset "+unset.String()+", so that OpenShift assigns the namespace's own", cost, goals)
	switch verdict := w.judgeWith(goals); {
	case verdict.Admitted():
		return unsetting
	case verdict.Wider != nil && (found.Narrowest.Name == "" || verdict.Wider.Width < found.Narrowest.Width):
		return append(unsetting, w.grant(verdict.Wider.Constraint)...)
	}
	return w.grant(found.Narrowest.Name)
}

// judgeWith asks the constraints about the pod as the goals would leave it.
func (w *workload) judgeWith(goals []remedy.Goal) scc.Verdict {
	content := w.Content
	for _, goal := range goals {
		content, _ = yamledit.Set(goal.Field, goal.Want).On(content) // Each field is there.
	}
	pod, namespace := &corev1.Pod{}, cluster.Get[corev1.Namespace](w.Cluster, "", w.Name.Namespace)
	if template, _ := w.TemplatePath.In(content); namespace == nil || !convert(template, pod) {
		return scc.Verdict{}
	}
	kube.Scheme.Default(pod)
	pod.Spec.ServiceAccountName = w.account()
	return scc.Judge(context.Background(), w.Cluster, pod, namespace, nil)
}

func (w *workload) account() string {
	return cmp.Or(w.Pod.Spec.ServiceAccountName, w.Pod.Spec.DeprecatedServiceAccount, "default")
}

// unsetIDs takes the refused IDs out of each security context. User 0 and an SELinux type stay: the program needs those.
func (w *workload) unsetIDs(refused []finding.Setting) (goals []remedy.Goal, unset words) {
	for _, setting := range refused {
		at := w.contextWith(setting)
		value := field(w.Content, at.To(setting.Name)...)
		isID := setting.Name == "fsGroup" || setting.Name == "supplementalGroups" ||
			setting.Name == "runAsUser" && value != 0.0 || setting.Name == "seLinuxOptions" && asMap(value)["type"] == nil
		if value == nil || !isID {
			continue
		}
		i := slices.IndexFunc(goals, func(goal remedy.Goal) bool { return slices.Equal(goal.Field, at) })
		if i < 0 {
			i, goals = len(goals), append(goals, remedy.Goal{Field: at, Want: field(w.Content, at...)})
		}
		delete(asMap(goals[i].Want), setting.Name)
		unset.add(setting.Name)
	}
	return goals, unset
}

// contextWith leads to the security context that a setting is written in: its container's, or else the pod's.
func (w *workload) contextWith(setting finding.Setting) yamledit.Path {
	for _, list := range []string{"containers", "initContainers"} {
		at := w.TemplatePath.To("spec", list)
		for i, container := range asList(field(w.Content, at...)) {
			if asMap(container)["name"] == setting.Container && field(container, "securityContext", setting.Name) != nil {
				return at.To(i, "securityContext")
			}
		}
	}
	return w.TemplatePath.To("spec", "securityContext")
}

// grant binds one constraint to the pod's service account, in its namespace alone. It gives nothing for the name "".
func (w *workload) grant(constraint string) []remedy.Remedy {
	if constraint == "" {
		return nil
	}
	account, namespace := w.account(), w.Name.Namespace
	name := account + "-scc-" + constraint
	allows := fmt.Sprintf("whatever %s %s allows, to the pods of service account %s/%s", scc.Kind.Kind, constraint, namespace, account)
	exception := &remedy.Exception{Namespace: namespace, Allows: allows}
	add := func(kind string, fields map[string]any) {
		fields["apiVersion"], fields["kind"] = rbacv1.SchemeGroupVersion.String(), kind
		fields["metadata"] = map[string]any{"name": name, "namespace": namespace}
		exception.Objects = append(exception.Objects, asMap(yamledit.Plain(fields)))
	}
	role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: scc.RolePrefix + constraint}
	if cluster.Get[rbacv1.ClusterRole](w.Cluster, "", role.Name) == nil {
		role.Kind, role.Name = "Role", name
		add("Role", map[string]any{"rules": []rbacv1.PolicyRule{scc.Grant(constraint)}})
	}
	subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: account, Namespace: namespace}
	add("RoleBinding", map[string]any{"roleRef": role, "subjects": []rbacv1.Subject{subject}})
	cost := "Whoever can create a pod in the namespace can use that account."
	if account == "default" {
		cost = "Every pod of the namespace that names no account gets it too; give this one an account of its own."
	}
	const summary = "let service account %s/%s use the constraint %s, the narrowest that admits the pod"
	return []remedy.Remedy{{Summary: fmt.Sprintf(summary, namespace, account, constraint), Cost: cost, Exception: exception}}
}
