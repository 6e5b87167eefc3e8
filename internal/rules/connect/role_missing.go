package connect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

// RoleMissing is the code of this file's rule.
var RoleMissing = finding.Define(finding.Entry{
	Code:    "role-missing",
	Summary: "A binding names a role that does not exist.",
	Explanation: "The API server accepts such a binding from an administrator, but it grants nothing. The pods start, and " +
		"their requests are forbidden. The finding is an error if your input has an unbound role that was plainly meant. Otherwise " +
		"it is a warning, because an operator may make the role later. Built-in roles such as view always exist.",
	Advice: "Create the role, or correct the kind and the name in roleRef. To change a binding's roleRef, delete it first.",
})

func init() {
	Rules.Add(rule{
		Code: RoleMissing, Stage: finding.Connect, For: bindingKinds, Check: roleMissing,
		Reads: append(workloadReads(),
			rules.Read{Kind: roleKind, IfUnread: rules.PlainGap}, rules.Read{Kind: clusterRoleKind, IfUnread: rules.PlainGap}),
	})
}

func roleMissing(v *rules.View, s *Subject) {
	b := bindingOf(s.Object)
	role := b.role
	// Whoever writes a cluster by hand leaves out the roles of its distribution.
	if s.Brought[role] != nil || access.IsBuiltIn(role) || v.HandWritten() && strings.HasPrefix(role.Name, "system:") ||
		v.Get(role.GroupKind, role.Namespace, role.Name) != nil || v.MayExist(role) {
		return
	}
	var user *Workload
	for _, account := range b.accounts {
		if user == nil {
			user, _ = s.userOf(v, account)
		}
	}
	found := finding.Finding{
		Severity: finding.Warning, Field: "roleRef", Missing: finding.Reference{Object: role.Object()},
		Message: fmt.Sprintf("it binds %s, which does not exist", role),
	}
	if user != nil {
		found.Message += fmt.Sprintf(", so it gives %s no right", user.ID)
	} else if s.Sent == nil {
		return // Clusters gather such bindings, and they harm nothing.
	}
	if meant := s.meantRole(v, role); meant != nil {
		found.Message += fmt.Sprintf("; the input has %s, which nothing binds", meant)
		if user != nil {
			found.Severity = finding.Error
		}
		if meant.Namespace == "" || meant.Namespace == s.ID.Namespace {
			found.Edit = &finding.Edit{Summary: "bind " + meant.String(), Fields: []finding.FieldValue{
				{Path: []any{"roleRef"}, Value: map[string]any{"apiGroup": meant.Group, "kind": meant.Kind, "name": meant.Name}},
			}}
		}
	}
	v.Add(found)
}

// meantRole returns a role of the same application that nothing binds, and that has the same name or nearly.
func (s *Subject) meantRole(v *rules.View, missing cluster.ID) *cluster.ID {
	var unbound []cluster.ID
	for id, sent := range s.Brought {
		if (id.GroupKind == roleKind || id.GroupKind == clusterRoleKind) && !s.bound(v)[id] && sent.Application == s.Sent.Application {
			unbound = append(unbound, id)
		}
	}
	slices.SortFunc(unbound, func(a, b cluster.ID) int { return cmp.Compare(a.String(), b.String()) })
	var names []string
	for _, id := range unbound {
		names = append(names, id.Name)
	}
	if at := slices.Index(names, prose.Nearest(missing.Name, names)); at >= 0 {
		return &unbound[at]
	}
	return nil
}
