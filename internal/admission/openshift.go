package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/willrun/willrun/internal/admission/scc"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// constraintsKind names the gap for OpenShift's constraints.
var constraintsKind = scc.Kind.Kind

// newPod returns the pod that the request creates as a webhook would see it, and its namespace, or nil.
func (r *review) newPod() (*corev1.Pod, *corev1.Namespace) {
	if r.old != nil || r.api.GroupKind() != cluster.KindFor[corev1.Pod]() {
		return nil, nil
	}
	versioned, _ := r.versioned(r.object) // finish reports a failure.
	pod, _ := versioned.(*corev1.Pod)
	return pod, cluster.Get[corev1.Namespace](r.cluster, "", r.object.GetNamespace())
}

// hasConstraints leaves out those that only the input brings, beside which there would be OpenShift's own.
func (s *Server) hasConstraints() bool {
	return slices.ContainsFunc(s.cluster.List(scc.Kind, ""), func(constraint kube.Object) bool {
		return s.cluster.Fetches() || !s.Installing(scc.Kind, "", constraint.GetName())
	})
}

// constrain stands in for OpenShift's SecurityContextConstraint plugin, which runs before the mutating webhooks
// and again after them. A refused pod goes on with what the nearest constraint would have assigned.
func (r *review) constrain() error {
	pod, namespace := r.newPod()
	if pod == nil || scc.Exempt(pod, namespace) || !r.hasConstraints() {
		return nil
	}
	creator := r.attributes.GetUserInfo()
	if creator == Installer {
		creator = user.Info(nil)
	}
	verdict := scc.Judge(r.ctx, r.cluster, pod, namespace, creator)
	if r.constrained == nil || r.constrained.Admitted() || !verdict.Admitted() {
		r.constrained = &verdict
	}
	if verdict.Nearest == nil {
		return nil
	}
	assigned := verdict.Nearest.Pod
	if !verdict.Admitted() {
		withoutNeedlessConflicts(assigned)
	}
	return r.become(assigned)
}

// withoutNeedlessConflicts takes back the one assignment for which validation would blame a refused pod.
func withoutNeedlessConflicts(pod *corev1.Pod) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		context := cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
		sysAdmin := context.Capabilities != nil && slices.Contains(context.Capabilities.Add, "CAP_SYS_ADMIN")
		if sysAdmin || context.Privileged != nil && *context.Privileged {
			context.AllowPrivilegeEscalation = nil
		}
	}
}

// reportConstraints says what constrain has found, or that an OpenShift's constraints are not in the snapshot.
func (r *review) reportConstraints() {
	pod, namespace := r.newPod()
	if pod == nil || scc.Exempt(pod, namespace) {
		return
	}
	verdict := r.constrained
	switch {
	case verdict == nil && r.looksLikeOpenShift(namespace):
		r.Gaps = append(r.Gaps, constraintsUnknown("this is OpenShift, and the snapshot holds none"))
	case verdict == nil:
	case !verdict.Admitted():
		r.reportRefusal(*verdict, pod, namespace)
	case verdict.Unread != "":
		r.leaveToServer(constraintsUnknown(verdict.Unread), namespace)
	case verdict.UnseenGrants != "":
		gap := constraintsUnknown(verdict.UnseenGrants)
		gap.What, gap.Blocking = "which of the "+constraintsKind+" admits a pod", false
		r.leaveToServer(gap, namespace)
	}
}

// looksLikeOpenShift is for a snapshot with no record of what the cluster serves.
func (r *review) looksLikeOpenShift(namespace *corev1.Namespace) bool {
	if r.cluster.Fetches() {
		return false
	}
	annotated := namespace.Annotations[scc.UsersAnnotation] != "" && !r.Installing(namespaceKind, "", namespace.Name)
	return annotated || r.hasOpenShiftNodes()
}

// hasOpenShiftNodes reads the nodes once, and not for each pod.
func (s *Server) hasOpenShiftNodes() bool {
	if s.openShiftNodes == nil {
		s.openShiftNodes = new(slices.ContainsFunc(cluster.List[corev1.Node](s.cluster, ""), func(node *corev1.Node) bool {
			return node.Labels["node.openshift.io/os_id"] != ""
		}))
	}
	return *s.openShiftNodes
}

func (r *review) reportRefusal(verdict scc.Verdict, pod *corev1.Pod, namespace *corev1.Namespace) {
	account := cmp.Or(pod.Spec.ServiceAccountName, "default")
	found := finding.Finding{
		Code: finding.ConstraintRefuses, Severity: finding.Error,
		Message: fmt.Sprintf("service account %s may use no %s", account, constraintsKind),
		Advice:  "No constraint of the cluster admits the pod as it is. Change these fields, or add a constraint that allows them.",
	}
	if required := pod.Annotations[scc.RequiredAnnotation]; required != "" {
		found.Field = "metadata.annotations"
		found.Message = fmt.Sprintf("it requires %s %s, which service account %s may not use", constraintsKind, required, account)
	}
	if verdict.Missing != "" {
		found.Message = fmt.Sprintf("it requires %s %s, which does not exist", constraintsKind, verdict.Missing)
		found.Advice = "Create that constraint, or remove the annotation " + scc.RequiredAnnotation + "."
	}
	if nearest := verdict.Nearest; nearest != nil {
		var refused []string
		for _, violation := range nearest.Violations {
			refused = append(refused, violation.String())
			found.Refused = append(found.Refused, finding.Setting{Container: violation.Container, Name: violation.Setting})
		}
		found.Field, found.Constraint = nearest.Violations[0].Field, finding.Object{Kind: scc.Kind.Kind, Name: nearest.Constraint}
		found.Message = fmt.Sprintf("of the %s that service account %s may use (%s), the nearest, %s, refuses: %s",
			constraintsKind, account, strings.Join(verdict.Usable, ", "), nearest.Constraint, strings.Join(refused, "; "))
	}
	if wider := verdict.Wider; wider != nil {
		found.Narrowest = finding.SecurityConstraint{Name: wider.Constraint, Width: wider.Width}
		grant := fmt.Sprintf("oc adm policy add-scc-to-user %s -z %s -n %s", wider.Constraint, account, namespace.Name)
		found.Advice = "Leave these fields unset if the pod can do without them. " +
			"The narrowest constraint that admits it as it is: `" + grant + "`."
	}
	if doubt := r.doubtAboutRefusal(verdict, namespace); doubt != "" {
		r.leaveToServer(constraintsUnknown(doubt), namespace)
		if r.mutated {
			return // The real API server has admitted it.
		}
		found.Severity, found.Message = finding.Warning, found.Message+" (not certain: "+doubt+")"
	}
	r.Findings = append(r.Findings, found)
}

// doubtAboutRefusal says how the real cluster may admit the pod after all, or is "".
func (r *review) doubtAboutRefusal(verdict scc.Verdict, namespace *corev1.Namespace) string {
	unseenNamespace := ""
	if namespace.Annotations[scc.UsersAnnotation] == "" && !r.Installing(namespaceKind, "", namespace.Name) {
		unseenNamespace = r.cluster.Unlisted(namespaceKind, "")
	}
	switch {
	case verdict.Unread != "" || unseenNamespace != "":
		return cmp.Or(verdict.Unread, unseenNamespace)
	case verdict.Nearest != nil && verdict.Nearest.MayAdmit():
		return "it depends on OpenShift's release, or on what it allots to the namespace"
	case verdict.Wider != nil && r.attributes.GetUserInfo() == Installer:
		return "a bare pod may also use the constraints of whoever creates it"
	case verdict.Wider != nil:
		return verdict.UnseenGrants
	}
	return ""
}

func constraintsUnknown(why string) finding.Gap {
	subject := finding.ResourcesNamed(constraintsKind)
	return finding.Gap{Code: finding.PolicyNotEvaluated, Subject: subject, What: constraintsKind, Why: why, Blocking: true}
}
