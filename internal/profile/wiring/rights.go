package wiring

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// account is a service account.
type account struct{ namespace, name string }

func (a account) String() string { return "ServiceAccount " + a.namespace + "/" + a.name }

// subjectAccount is empty for a subject of another kind.
func subjectAccount(subject rbacv1.Subject, bindingNamespace string) account {
	if subject.Kind != rbacv1.ServiceAccountKind {
		return account{}
	}
	return account{cmp.Or(subject.Namespace, bindingNamespace), subject.Name}
}

// holder is who needs a right.
type holder struct {
	account
	of cluster.ID
}

// rights checks what must be allowed for an object's sake, and for the sake of the installed objects that it selects.
func (c *checker) rights() {
	for _, operator := range c.operatorsOf(c.id.GroupKind) {
		for i := range operator.Rights {
			right := &operator.Rights[i]
			for _, kind := range right.ForKinds {
				if kind == c.id.GroupKind && !c.idle {
					c.rightFor(operator, right, c.object)
				} else if r := operator.SelectorOf(kind); right.Account != "" && r != nil && slices.Contains(r.ToKinds, c.id.GroupKind) {
					c.rightForSelected(operator, right, kind)
				}
			}
		}
	}
}

// rightForSelected gives one finding at most, since one binding often mends all.
func (c *checker) rightForSelected(operator *profile.Operator, right *profile.Right, kind schema.GroupKind) {
	isOwn := func(h holder) bool { return h.of == c.id }
	for _, object := range c.list(kind, "") {
		if !c.Brings(cluster.IDOf(object)) && slices.ContainsFunc(c.holders(operator, right, object), isOwn) &&
			c.rightFor(operator, right, object) {
			return
		}
	}
}

// holders returns those of whom one must have the right for an object.
func (c *checker) holders(operator *profile.Operator, right *profile.Right, object kube.Object) (holders []holder) {
	id := cluster.IDOf(object)
	if right.Account == "" {
		for _, i := range c.instances(operator) {
			watch, isKnown := c.watchOf(i, id.Kind)
			if isKnown && watch.Has(id.Namespace) && c.applies(operator, &right.Fact, id, contentOf(object)) {
				holders = append(holders, holder{accountOf(i.workload), cluster.IDOf(i.workload)})
			}
		}
	} else if selector := operator.SelectorOf(id.GroupKind); selector != nil {
		for _, t := range c.takers(rule{selector, operator}) {
			if !c.takes(t, object) {
				continue
			}
			named := append(right.Account.In(t.content), profile.Match{Value: "default"})[0]
			if named.IsHidden() {
				c.hidden(t.id, finding.Warning)
			}
			if named.IsHidden() || !c.applies(operator, &right.Fact, t.id, t.content) {
				return nil
			}
			holders = append(holders, holder{account{t.id.Namespace, cmp.Or(named.Text(), "default")}, t.id})
		}
	}
	return holders
}

// rightFor reports whether it has found that a right is missing.
func (c *checker) rightFor(operator *profile.Operator, right *profile.Right, object kube.Object) bool {
	namespaces := []string{object.GetNamespace()}
	for _, r := range c.rulesFrom(kube.KindOf(object)) {
		if r.operator == operator && r.Selects != nil {
			where := reachOf(r.In, contentOf(object), object.GetNamespace())
			if namespaces = where.namespaces(); where.hidden {
				return false
			}
		}
	}
	var first *finding.Finding
	for _, h := range c.holders(operator, right, object) {
		found := c.refusal(operator, right, h, namespaces)
		if found == nil {
			return false
		}
		first = cmp.Or(first, found)
	}
	if first == nil {
		return false
	}
	if id := cluster.IDOf(object); id != c.id {
		// That one is installed, and may never have worked.
		first.Severity, first.Message = finding.Warning, "for "+id.String()+": "+first.Message
	}
	c.add(operator, *first)
	return true
}

// ownRights checks what an add-on needs wherever it watches.
func (c *checker) ownRights(own instance) {
	for i := range own.Profile.Rights {
		right := &own.Profile.Rights[i]
		if right.For != nil || !right.IsFor(own.Version) || !c.applies(own.Profile, &right.Fact, c.id, contentOf(c.object)) {
			continue
		}
		if watch, isKnown := c.watchOf(own, ""); isKnown {
			namespaces := reach{all: watch.Namespaces == nil, names: watch.Namespaces}.namespaces()
			if found := c.refusal(own.Profile, right, holder{accountOf(c.object), c.id}, namespaces); found != nil {
				c.add(own.Profile, *found)
			}
		}
	}
}

// refusal is nil if the right is there in each namespace, or may be. The namespace "" is the whole cluster.
func (c *checker) refusal(operator *profile.Operator, right *profile.Right, h holder, namespaces []string) *finding.Finding {
	if c.cluster.HandWritten && !c.isBound(h.account) {
		return nil // The snapshot's author has left RBAC out.
	}
	severity := cmp.Or(finding.Severity(right.Severity), finding.Error)
	for _, namespace := range namespaces {
		verbs, resources := c.denied(right, h.account, namespace)
		if len(resources) == 0 {
			continue
		}
		if slices.ContainsFunc(access.Kinds, func(kind schema.GroupKind) bool {
			_, namespaced := c.scope(kind)
			return !namespaced && c.isUnseen(kind, "", severity) || namespaced && namespace != "" && c.isUnseen(kind, namespace, severity)
		}) {
			return nil
		}
		where, binding := "in namespace "+namespace, "RoleBinding in namespace "+namespace
		if namespace == "" {
			where, binding = "across the cluster", "ClusterRoleBinding"
		}
		return &finding.Finding{
			Code: finding.AddonRightMissing, Severity: severity, Rule: operator.Name + "/" + right.Name,
			Message: fmt.Sprintf("%s runs as %s, which may not %s %s %s, so %s",
				h.of, h.account, strings.Join(verbs, " or "), prose.And(resources), where, right.Effect),
			Advice: fmt.Sprintf("Add a %s that gives %s these rights.", binding, h.account),
		}
	}
	return nil
}

func (g *Graph) denied(right *profile.Right, who account, namespace string) (verbs, resources []string) {
	type deniedKey struct {
		*profile.Right
		account
		in string
	}
	answer := memo(g, deniedKey{right, who, namespace}, func() (denied [2][]string) {
		authorizer := &access.Authorizer{Cluster: g.cluster}
		for _, choices := range right.Resources {
			for _, verb := range right.Verbs {
				if slices.ContainsFunc(strings.Split(choices, "|"), func(choice string) bool {
					resource := schema.ParseGroupResource(choice)
					name, part, _ := strings.Cut(resource.Resource, "/")
					return authorizer.Allows(g.ctx, access.Request{
						User: access.ServiceAccount(who.namespace, who.name), Verb: verb,
						Namespace: namespace, APIGroup: resource.Group, Resource: name, Subresource: part,
					})
				}) {
					continue
				}
				first, _, _ := strings.Cut(choices, "|")
				for i, word := range []string{verb, first} {
					if !slices.Contains(denied[i], word) {
						denied[i] = append(denied[i], word)
					}
				}
			}
		}
		return denied
	})
	return answer[0], answer[1]
}

// isBound reports whether a binding names an account.
func (g *Graph) isBound(who account) bool {
	type boundKey struct{}
	return memo(g, boundKey{}, func() map[account]bool {
		bound := map[account]bool{}
		for _, given := range g.grants() {
			for _, subject := range given.subjects {
				bound[subjectAccount(subject, given.namespace)] = true
			}
		}
		return bound
	})[who]
}
