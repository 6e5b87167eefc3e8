package install

import "github.com/willrun/willrun/internal/manifest"

// Method is the kind of request by which an installer changes an object.
type Method int

const (
	// ClientSide is `kubectl apply`: a three-way patch from the last-applied annotation, which it also writes.
	ClientSide Method = iota
	// ServerSide leaves the merge to the API server, which knows who owns each field.
	ServerSide
	// HelmPatch is Helm's client-side apply: a patch from the manifest in the release's record. It writes no annotation.
	HelmPatch
	// HelmAuto is Helm 4's --server-side=auto: HelmPatch for a release that was last applied so, and else ServerSide.
	HelmAuto
	// Replace creates the object, or puts it whole in the place of the one that exists.
	Replace
)

// UnknownFields is what becomes of a field that the kind's schema lacks.
type UnknownFields int

const (
	// UnknownAsUsual is what the method's usual client gets. HelmPatch drops such a field, and the others are refused.
	UnknownAsUsual UnknownFields = iota
	// RefuseUnknown is strict validation.
	RefuseUnknown
	// DropUnknown loses the field, which is a warning. With ServerSide it means that the installer drops it first.
	DropUnknown
)

// Apply says how an installer sends an object. The zero value is plain `kubectl apply`.
type Apply struct {
	Method Method
	// Manager is the field manager, such as helm or kustomize-controller. "" is kubectl's for the method.
	Manager string
	// ForceConflicts lets ServerSide take a field that another manager owns.
	ForceConflicts bool
	// TakesOver lists the managers whose fields become this one's before a ServerSide apply. What the object no longer
	// sets is then removed. Helm's and kubectl's moves from their own client-side apply need no entry.
	TakesOver []Takeover
	Unknown   UnknownFields
	// Force deletes the object and makes it again if the API server finds the change invalid, as that of an immutable field.
	Force bool
	// ForceReplace is Helm's --force-replace. It makes a Replace of HelmPatch, and Helm refuses it with ServerSide.
	ForceReplace bool
	// AlsoUses, unless it is nil, gives the verbs that the installer needs on the object beside those of its method.
	AlsoUses func(exists, changes bool) []string
	// Presumed means that the user has not said which Helm, or which kind of kubectl apply, they use.
	Presumed bool
}

// Takeover matches entries of metadata.managedFields that are for the object itself, and not for a subresource.
type Takeover struct {
	// Manager is the name, or with Prefix its beginning.
	Manager string
	Prefix  bool
	// Operation is Apply or Update.
	Operation string
}

// ApplyOf says how the step sends one of its objects.
func (s *Step) ApplyOf(object *manifest.Object) Apply {
	how := s.Apply
	if s.Override != nil {
		s.Override(object, &how)
	}
	return how
}
