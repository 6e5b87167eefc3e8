package wiring

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// platformGroups have their controllers in a provider's control plane, or in the network plugin.
var platformGroups = []string{
	"openshift.io", "gke.io", "google.com", "googleapis.com", "amazonaws.com", "k8s.aws", "azure.com", "cattle.io", "k0sproject.io",
	"cni.cncf.io", "storage.k8s.io",
}

// signs are what RBAC tells of who works with a kind. Only a rule that names the kind's group counts.
type signs struct {
	// everywhere is set if a workload or a provider's user may read the kind in all namespaces, and else namespaces has where one may.
	everywhere bool
	namespaces map[string]cluster.ID
	// writesStatus is set if one of them may write its status.
	writesStatus bool
	// mayBeAny is set if something looks like a controller, and RBAC does not tell of what: it has a right to every group,
	// or a hand-written snapshot leaves its rights out.
	mayBeAny bool
}

var (
	controllerWords = regexp.MustCompile(`operator|controller|manager`)
	// otherControllers have wide rights for a job of their own.
	otherControllers = regexp.MustCompile(`argocd|fluxcd|(helm|kustomize|source|notification)controller|gatekeeper|kyverno|kubecontroller`)
	// providerUser is a name such as eks:vpc-resource-controller, system:vpa-recommender or aksService, and no person's.
	providerUser = regexp.MustCompile(`^(system|eks|gke|aks)\b|^aks[A-Z]|controller|operator`)
)

// grant is a role that is bound to some subjects in a namespace, or everywhere.
type grant struct {
	namespace string
	subjects  []rbacv1.Subject
	role      rbacv1.RoleRef
}

func (g *Graph) grants() []grant {
	type grantsKey struct{}
	return memo(g, grantsKey{}, func() (grants []grant) {
		for _, kind := range []schema.GroupKind{cluster.KindFor[rbacv1.RoleBinding](), cluster.KindFor[rbacv1.ClusterRoleBinding]()} {
			for _, object := range g.list(kind, "") {
				switch binding := object.(type) {
				case *rbacv1.RoleBinding:
					grants = append(grants, grant{binding.Namespace, binding.Subjects, binding.RoleRef})
				case *rbacv1.ClusterRoleBinding:
					grants = append(grants, grant{"", binding.Subjects, binding.RoleRef})
				}
			}
		}
		return grants
	})
}

func (g *Graph) rulesOf(given grant) []rbacv1.PolicyRule {
	id := cluster.ID{GroupKind: schema.GroupKind{Group: rbacv1.GroupName, Kind: given.role.Kind}, Name: given.role.Name}
	if given.role.Kind == "Role" {
		id.Namespace = given.namespace
	} else if id.Name == "cluster-admin" {
		return []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}
	} else if slices.Contains([]string{"admin", "edit", "view"}, id.Name) {
		return nil // They take in the kinds of every add-on, for people.
	}
	for _, object := range g.byName(id.GroupKind)[id.Name] {
		if role, isRole := object.(*rbacv1.Role); isRole && role.Namespace == id.Namespace {
			return role.Rules
		} else if role, isRole := object.(*rbacv1.ClusterRole); isRole {
			return role.Rules
		}
	}
	return nil
}

func (g *Graph) resourceOf(kind schema.GroupKind) string {
	if definition := g.cluster.Definition(kind); definition != nil {
		return definition.Spec.Names.Plural
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion("v1"))
	return plural.Resource
}

func (g *Graph) signsOf(kind schema.GroupKind) *signs {
	type signsKey schema.GroupKind
	return memo(g, signsKey(kind), func() *signs {
		users := map[account]kube.Object{}
		for _, workload := range slices.Concat(g.templates(""), g.servers()) {
			users[accountOf(workload)] = workload
		}
		s, resource := &signs{namespaces: map[string]cluster.ID{}}, g.resourceOf(kind)
		for _, given := range g.grants() {
			for _, subject := range given.subjects {
				workload := users[subjectAccount(subject, given.namespace)]
				if workload != nil || subject.Kind == rbacv1.UserKind && providerUser.MatchString(subject.Name) {
					g.addSigns(s, given, workload, kind.Group, resource)
				}
			}
		}
		s.mayBeAny = s.mayBeAny || g.cluster.HandWritten && slices.ContainsFunc(g.servers(), func(workload kube.Object) bool {
			return !g.isBound(accountOf(workload)) && g.isUnknownController(workload)
		})
		return s
	})
}

func (g *Graph) isUnknownController(workload kube.Object) bool {
	names := namesOf(workload)
	return controllerWords.MatchString(names) && !otherControllers.MatchString(names) && g.profiles.Recognise(g.view, workload) == nil
}

// addSigns takes a nil workload for a provider's user.
func (g *Graph) addSigns(s *signs, given grant, workload kube.Object, group, resource string) {
	has := func(list []string, words ...string) bool {
		return slices.ContainsFunc(list, func(item string) bool { return item == "*" || slices.Contains(words, item) })
	}
	for _, rule := range g.rulesOf(given) {
		reads := has(rule.Resources, resource) && has(rule.Verbs, "get", "list", "watch")
		if !slices.Contains(rule.APIGroups, group) {
			if reads && has(rule.APIGroups) && slices.Contains(rule.Verbs, "*") && workload != nil {
				s.mayBeAny = s.mayBeAny || g.isUnknownController(workload)
			}
			continue
		}
		s.writesStatus = s.writesStatus || slices.Contains(rule.Resources, resource+"/status") && has(rule.Verbs, "update", "patch")
		if reads && (given.namespace == "" || workload == nil) {
			s.everywhere = true
		} else if reads {
			s.namespaces[given.namespace] = cluster.IDOf(workload)
		}
	}
}

// commonWords are in the names of many groups, and so tell of none.
var commonWords = []string{
	"k8s", "x-k8s", "com", "org", "net", "dev", "sigs", "github", "example", "apps", "core", "crd", "api", "operator",
	"operators", "config", "registry", "docker", "cluster", "kubernetes", "networking", "monitoring", "storage", "security", "policy",
}

// anyController is for a kind without a profile. Its controller is what RBAC lets read it, or what is named after its group.
func (c *checker) anyController() *finding.Finding {
	kind := c.id.GroupKind
	// A cluster with no DNS and no other workload is a sketch, which does not say what runs.
	isInstalled := func(workload kube.Object) bool {
		return !c.Brings(cluster.IDOf(workload)) && len(workload.GetOwnerReferences()) == 0
	}
	if inGroups(kind, platformGroups) || c.cluster.Definition(kind) == nil ||
		c.cluster.HandWritten && !slices.ContainsFunc(c.servers(), isInstalled) {
		return nil
	}
	s := c.signsOf(kind)
	if _, here := s.namespaces[c.id.Namespace]; s.everywhere || here || s.mayBeAny {
		return nil
	}
	found := &finding.Finding{Severity: finding.Warning}
	if namespaces := slices.Sorted(maps.Keys(s.namespaces)); len(namespaces) > 0 && c.id.Namespace != "" {
		found.Message = fmt.Sprintf("nothing acts on it: %s may read its kind only in %s",
			s.namespaces[namespaces[0]], reach{names: namespaces})
		found.Advice = fmt.Sprintf("Let the controller watch namespace %s, or move the resource.", c.id.Namespace)
	} else if words := strings.Split(kind.Group, "."); slices.ContainsFunc(append(words[:len(words)-1], kind.Kind), func(word string) bool {
		return len(word) > 2 && !slices.Contains(commonWords, strings.ToLower(word)) && c.isNamedSomewhere(word)
	}) {
		return nil
	} else {
		found.Message = fmt.Sprintf("nothing seems to act on it: no workload of the cluster or the input has a role for %s.%s",
			c.resourceOf(kind), kind.Group)
		found.Advice = "Install the operator that this CRD belongs to, unless it runs outside the cluster."
	}
	if slices.ContainsFunc(access.Kinds, func(kind schema.GroupKind) bool { return c.isUnseen(kind, "", finding.Warning) }) {
		return nil
	}
	return found
}
