package install

import (
	"slices"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
)

// Identity is a user that an installer acts as. The zero value is an administrator, whose rights are not judged.
type Identity struct {
	User   string
	Groups []string
}

// ServiceAccount is the identity of an installer that impersonates an account. The account need not exist.
func ServiceAccount(namespace, name string) Identity {
	return Identity{User: serviceaccount.MakeUsername(namespace, name)}
}

// Info follows the API server's impersonation filter, which adds the groups that a user would have.
func (i Identity) Info() user.Info {
	groups := slices.Clone(i.Groups)
	if namespace, _, err := serviceaccount.SplitUsername(i.User); err == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	if i.User == user.Anonymous {
		groups = append(groups, user.AllUnauthenticated)
	} else if !slices.Contains(groups, user.AllAuthenticated) && !slices.Contains(groups, user.AllUnauthenticated) {
		groups = append(groups, user.AllAuthenticated)
	}
	return &user.DefaultInfo{Name: i.User, Groups: groups}
}
