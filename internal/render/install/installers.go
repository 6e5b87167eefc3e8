package install

import "k8s.io/apimachinery/pkg/runtime/schema"

// Installers are all that a render knows.
type Installers []Installer

// Of returns the installer whose kind this is, or nil.
func (all Installers) Of(kind schema.GroupKind) Installer {
	for _, one := range all {
		if one.Role(kind) != Foreign {
			return one
		}
	}
	return nil
}

// Role says what the objects of a kind are to their installer.
func (all Installers) Role(kind schema.GroupKind) Role {
	if one := all.Of(kind); one != nil {
		return one.Role(kind)
	}
	return Foreign
}

// Own reports whether a kind is one of an installer's own.
func (all Installers) Own(kind schema.GroupKind) bool { return all.Of(kind) != nil }

// Namespaces are those that the installers usually run in.
func (all Installers) Namespaces() (namespaces []string) {
	for _, one := range all {
		if namespace := one.Namespace(); namespace != "" {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}
