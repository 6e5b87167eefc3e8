package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	rbacvalidation "k8s.io/kubernetes/pkg/registry/rbac/validation"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// Reviewer asks a live API server, whose other authorizers may allow what RBAC does not. Answered is false if it would not say.
type Reviewer func(context.Context, Request) (allowed, answered bool, err error)

// Rights judges many requests of few users, on a cluster whose roles and bindings may change meanwhile.
type Rights struct {
	cluster *cluster.Cluster
	review  Reviewer
	held    map[holder]held
	// changed has an entry for each role and binding that was put or deleted, and originals those of them that existed before.
	changed   map[cluster.ID]bool
	originals []kube.Object
}

type holder struct{ user, groups, namespace string }

// held is all that RBAC gives a holder, unless unread says why there may be more.
type held struct {
	rules  []rbacv1.PolicyRule
	unread string
}

// Denial says why a request is not allowed.
type Denial struct {
	// Doubt says why it may be allowed after all, or is "".
	Doubt string
}

// NewRights follows a cluster from now on. The reviewer may be nil.
func NewRights(c *cluster.Cluster, review Reviewer) *Rights {
	r := &Rights{cluster: c, review: review, held: map[holder]held{}, changed: map[cluster.ID]bool{}}
	c.Watch(func(old, current kube.Object) {
		if current == nil {
			current = old
		}
		if !slices.Contains(Kinds, kube.KindOf(current)) {
			return
		}
		clear(r.held)
		if id := cluster.IDOf(current); !r.changed[id] {
			if r.changed[id] = true; old != nil {
				r.originals = append(r.originals, old)
			}
		}
	})
	return r
}

func (r *Rights) heldBy(ctx context.Context, who user.Info, namespace string) held {
	key := holder{who.GetName(), strings.Join(who.GetGroups(), "\n"), namespace}
	found, known := r.held[key]
	if !known {
		source := lister{&Authorizer{Cluster: r.cluster}}
		// Its error only lists roles that do not exist.
		found.rules, _ = rbacvalidation.NewDefaultRuleResolver(source, source, source, source).RulesFor(ctx, who, namespace)
		found.unread = source.Unread
		r.held[key] = found
	}
	return found
}

// Denies returns nil for a request that is allowed.
func (r *Rights) Denies(ctx context.Context, request Request) (*Denial, error) {
	request.ResourceRequest = true
	own := r.heldBy(ctx, request.User, request.Namespace)
	if slices.Contains(request.User.GetGroups(), user.SystemPrivilegedGroup) || rbac.RulesAllow(request, own.rules...) {
		return nil, nil
	}
	denial := &Denial{Doubt: own.unread}
	if len(r.originals) > 0 && (&Authorizer{Cluster: r.cluster, Planned: r.originals}).Allows(ctx, request) {
		return denial, nil // The right was taken away just now, which the server does not know.
	}
	if r.review != nil {
		switch allowed, answered, err := r.review(ctx, request); {
		case err != nil || allowed:
			return nil, err
		case answered && len(r.changed) == 0:
			return &Denial{}, nil
		case answered:
			return denial, nil
		}
	}
	if provider := r.otherAuthorizer(); denial.Doubt == "" && provider != "" && !IsServiceAccount(request.User) {
		denial.Doubt = fmt.Sprintf("%s also gives rights through its own IAM, which no object shows", provider)
	}
	return denial, nil
}

// IsServiceAccount tells an account from a person.
func IsServiceAccount(who user.Info) bool {
	return strings.HasPrefix(who.GetName(), serviceaccount.ServiceAccountUsernamePrefix)
}

// otherAuthorizer names a provider whose API servers always ask a webhook after RBAC.
func (r *Rights) otherAuthorizer() string {
	for _, provider := range []string{"GKE", "EKS"} {
		if strings.Contains(r.cluster.GitVersion, "-"+strings.ToLower(provider)) {
			return provider
		}
	}
	return ""
}
