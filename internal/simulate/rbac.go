package simulate

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbachelpers "k8s.io/kubernetes/pkg/apis/rbac/v1"
)

// mayWrite reports whether RBAC, as the input will leave it, lets a service account create or fill an object.
func (s *simulation) mayWrite(namespace, account string, target identity) bool {
	roles, bindings := s.accessRules(target.namespace)
	resource := strings.ToLower(target.kind.Kind) + "s"
	for _, binding := range bindings {
		bound := slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
			return subject.Kind == rbacv1.ServiceAccountKind && subject.Name == account && cmp.Or(subject.Namespace, binding.Namespace) == namespace
		})
		if !bound {
			continue
		}
		if binding.RoleRef.Kind == "ClusterRole" && slices.Contains([]string{"cluster-admin", "admin", "edit"}, binding.RoleRef.Name) {
			return true
		}
		verbs := []string{"create"}
		if s.cluster.Get(target.kind, target.namespace, target.name) != nil {
			verbs = []string{"update", "patch"}
		}
		for _, rule := range roles[binding.RoleRef.Kind+"/"+binding.RoleRef.Name] {
			if rbachelpers.APIGroupMatches(&rule, "") && rbachelpers.ResourceMatches(&rule, resource, "") && rbachelpers.ResourceNameMatches(&rule, target.name) &&
				slices.ContainsFunc(verbs, func(verb string) bool { return rbachelpers.VerbMatches(&rule, verb) }) {
				return true
			}
		}
	}
	return false
}

// accessRules reads the input's roles and bindings that hold in a namespace. A hook's are gone from the cluster by the end.
func (s *simulation) accessRules(namespace string) (roles map[string][]rbacv1.PolicyRule, bindings []rbacv1.RoleBinding) {
	roles = map[string][]rbacv1.PolicyRule{}
	for _, step := range s.plan.Steps {
		for _, written := range step.Objects {
			if written.GVK.Group != rbacv1.GroupName {
				continue
			}
			id := s.identify(written, step.Namespace)
			var content struct {
				rbacv1.RoleBinding
				Rules []rbacv1.PolicyRule `json:"rules"`
			}
			if id.namespace != "" && id.namespace != namespace || json.Unmarshal(written.JSON, &content) != nil {
				continue
			}
			content.ObjectMeta = metav1.ObjectMeta{Namespace: id.namespace}
			roles[id.kind.Kind+"/"+id.name] = content.Rules
			bindings = append(bindings, content.RoleBinding)
		}
	}
	return roles, bindings
}
