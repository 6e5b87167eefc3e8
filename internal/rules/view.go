package rules

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile/wiring"
)

// View is what one rule sees of the cluster, as the install has left it so far, and takes what the rule finds.
// The objects that it returns are shared, and must not be changed.
type View struct {
	ctx          context.Context
	cluster      *cluster.Cluster
	surroundings *surroundings.Surroundings
	input        Input
	code         finding.Code
	stage        finding.Stage
	reads        []Read
	// asSnapshot redacts each object as a snapshot would.
	asSnapshot bool
	memos      map[memoKey]any
	// wiring may be nil.
	wiring func() *wiring.Graph
	result Result
	err    error
}

// Add reports a finding, with the rule's code and stage.
func (v *View) Add(found finding.Finding) {
	found.Code, found.Stage = v.code, v.stage
	v.result.Findings = append(v.result.Findings, found)
}

// AddGap reports a gap. What was not read gets its gap from the view.
func (v *View) AddGap(gap finding.Gap) {
	if !slices.Contains(v.result.Gaps, gap) {
		v.result.Gaps = append(v.result.Gaps, gap)
	}
}

// Context ends when the check does.
func (v *View) Context() context.Context { return v.ctx }

// Input returns what is being installed.
func (v *View) Input() Input { return v.input }

// Minor is the 31 of Kubernetes 1.31.
func (v *View) Minor() uint { return v.cluster.Version.Minor() }

// HandWritten reports whether the cluster describes what its author means, and not what a server had stored.
func (v *View) HandWritten() bool { return v.cluster.HandWritten }

// Serves reports whether the API server said that it serves a group. A cluster that is no live one or snapshot has said nothing.
func (v *View) Serves(group string) bool {
	return slices.ContainsFunc(v.cluster.Discovered, func(api kube.API) bool { return api.Group == group })
}

// Images is nil unless the user lets willrun ask registries.
func (v *View) Images() surroundings.ImageReader { return v.surroundings.Images }

// Get returns an object, or nil. Before a rule says that it is missing, it asks Missing or MayExist.
func (v *View) Get(kind schema.GroupKind, namespace, name string) kube.Object {
	read := v.declared(kind, namespace, name)
	if object := v.cluster.Get(kind, namespace, name); object != nil {
		return v.show(read, object)
	}
	if read.IfUnread != NoGap {
		id := cluster.ID{GroupKind: kind, Namespace: namespace, Name: name}
		v.noteUnread(read, namespace, name, id.Object(), id.String())
	}
	return nil
}

// List returns the objects of a kind, and whether those are all. The namespace "" means every one.
func (v *View) List(kind schema.GroupKind, namespace string) (objects []kube.Object, complete bool) {
	read := v.declared(kind, namespace, "")
	objects = v.cluster.List(kind, namespace)
	for i, object := range objects {
		objects[i] = v.show(read, object)
	}
	if read.IfUnread != NoGap {
		v.noteUnread(read, namespace, "", finding.Object{Kind: finding.ResourceKind, Namespace: namespace, Name: kind.String()}, kind.Kind)
	}
	return objects, v.cluster.Unlisted(kind, namespace) == ""
}

// MayExist reports whether an object that Get has not found was perhaps not read, or may come from an input that was not rendered.
func (v *View) MayExist(id cluster.ID) bool {
	v.declared(id.GroupKind, id.Namespace, id.Name)
	return v.cluster.MayAppear(id.GroupKind, id.Namespace, id.Name) != ""
}

// Missing words a reference to an object that Get has not found: an error, or a warning if it may exist.
func (v *View) Missing(id cluster.ID) finding.Finding {
	v.declared(id.GroupKind, id.Namespace, id.Name)
	object := id.Object()
	found, _ := finding.Missing(v.code, object, v.cluster.MayAppear(id.GroupKind, id.Namespace, id.Name)) // Get has given the gap.
	return found
}

// Authorizer answers for RBAC as the input will leave it. The rule declares AccessReads.
func (v *View) Authorizer() *access.Authorizer {
	for _, kind := range access.Kinds {
		v.declared(kind, "", "")
	}
	// A hook's roles are gone from the cluster by the end of the install.
	return &access.Authorizer{Cluster: v.cluster, Planned: v.input.rolesAndBindings()}
}

// AccessReads are what Authorizer reads. Its Unread says what was missing.
func AccessReads() (reads []Read) {
	for _, kind := range access.Kinds {
		reads = append(reads, Read{Kind: kind, IfUnread: NoGap})
	}
	return reads
}

func (v *View) declared(kind schema.GroupKind, namespace, name string) Read {
	for _, read := range v.reads {
		if read.covers(kind, namespace, name) {
			return read
		}
	}
	v.err = cmp.Or(v.err, fmt.Errorf("it reads %s %s/%s, which its Reads do not name", kind, namespace, cmp.Or(name, "*")))
	return Read{IfUnread: NoGap}
}

func (v *View) noteUnread(read Read, namespace, name string, subject finding.Object, what string) {
	gap := finding.Gap{Code: finding.NotRead, Subject: subject, What: what, Blocking: read.IfUnread == BlockingGap}
	if gap.Why = v.cluster.MayAppear(read.Kind, namespace, name); gap.Why != "" {
		v.AddGap(gap)
	}
}

// show returns an object as the rule sees it.
func (v *View) show(read Read, object kube.Object) kube.Object {
	if v.asSnapshot && !read.ValuesAtHand {
		kept, err := redacted(object, redact.Compile(textOf(v.reads)...))
		v.err = cmp.Or(v.err, err)
		return cmp.Or(kept, object)
	}
	if v.cluster.Redactor == nil || len(read.Fields) == 0 || read.IfUnread == NoGap {
		return object
	}
	lacks, err := read.lacksText(object)
	if v.err = cmp.Or(v.err, err); lacks {
		id := cluster.IDOf(object)
		v.AddGap(finding.Gap{
			Code: finding.Redacted, Subject: id.Object(), Blocking: read.IfUnread == BlockingGap,
			What: "the content of " + id.String(), Why: "the snapshot does not keep what is read of it; take a new one",
		})
	}
	return object
}

type pointerTo[T any] interface {
	*T
	kube.Object
}

// List returns built-in objects by their Go type, and whether those are all.
func List[T any, P pointerTo[T]](v *View, namespace string) (objects []P, complete bool) {
	all, complete := v.List(cluster.KindFor[T, P](), namespace)
	for _, object := range all {
		if typed, ok := object.(P); ok {
			objects = append(objects, typed)
		}
	}
	return objects, complete
}
