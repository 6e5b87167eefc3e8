// Package snapshot writes and reads the files of `willrun snapshot`: a header, ordinary Kubernetes objects
// with their secrets redacted, and an end mark.
package snapshot

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/kube"
)

const (
	formatGroup = "snapshot.willrun"
	// formatVersion changes only when an older willrun would misread the file. A field may be added without it.
	formatVersion = "v1"
	apiVersion    = formatGroup + "/" + formatVersion
	headerKind    = "Snapshot"
	endKind       = "SnapshotEnd"
)

// Header is a snapshot's first document.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		// Name is the context's.
		Name string `json:"name"`
	} `json:"metadata"`
	Time          time.Time `json:"time"`
	ServerVersion string    `json:"serverVersion"`
	// Salt is what the digests of redacted values were made with.
	Salt         string   `json:"salt"`
	APIs         []API    `json:"apis"`
	Undiscovered []string `json:"undiscovered,omitempty"`
	// Kinds has an entry for each kind that can be listed.
	Kinds []Record `json:"kinds"`
	// Pages is set if they were measured.
	Pages *surroundings.PageSizes `json:"pages,omitempty"`
}

// API is one served version of a kind.
type API struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource"`
	Namespaced bool   `json:"namespaced,omitempty"`
}

// State says whether a kind was captured across the cluster.
type State string

// The states of a kind.
const (
	Captured  State = "captured"
	Forbidden State = "forbidden"
	// Failed means that an add-on's API server or conversion webhook was down.
	Failed State = "failed"
	// Skipped means that it was not asked for.
	Skipped State = "skipped"
)

var causes = map[State]string{Forbidden: cluster.Forbidden, Failed: cluster.Unavailable, Skipped: cluster.NotCaptured}

// Record says what the snapshot has of one kind.
type Record struct {
	Group    string `json:"group,omitempty"`
	Kind     string `json:"kind"`
	Resource string `json:"resource"`
	State    State  `json:"state"`
	// Namespaces are those in which a kind was captured all the same. For Namespace they are the objects' names.
	Namespaces []string `json:"namespaces,omitempty"`
	Count      int      `json:"count"`
}

// GroupKind returns the kind that the record is about.
func (r Record) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// Unread returns why the snapshot does not hold all objects of a query, or nil if it does.
func (h *Header) Unread(query cluster.Query) *cluster.UnreadError {
	i := slices.IndexFunc(h.Kinds, func(record Record) bool { return record.GroupKind() == query.Kind })
	if i < 0 {
		return nil
	}
	record, namespace := h.Kinds[i], query.Namespace
	if query.Kind == namespaceKind {
		namespace = query.Name
	}
	if record.State == Captured || slices.Contains(record.Namespaces, namespace) {
		return nil
	}
	cause, known := causes[record.State]
	if !known {
		cause = cluster.NotCaptured
	}
	return &cluster.UnreadError{Cause: cause, Resource: cluster.ResourceName(record.Group, record.Resource)}
}

// Served returns the APIs that the cluster served.
func (h *Header) Served() []kube.API {
	apis := make([]kube.API, len(h.APIs))
	for i, api := range h.APIs {
		kind := schema.FromAPIVersionAndKind(api.APIVersion, api.Kind)
		apis[i] = kube.API{GroupVersionKind: kind, Resource: api.Resource, Namespaced: api.Namespaced}
	}
	return apis
}

// Note says where the snapshot is from and how old it is. The age is coarse, so that reports seldom differ by it.
func (h *Header) Note(now time.Time) string {
	age := "less than an hour"
	switch hours := int(now.Sub(h.Time).Hours()); {
	case hours >= 48:
		age = fmt.Sprintf("%d days", hours/24)
	case hours >= 2:
		age = fmt.Sprintf("%d hours", hours)
	case hours == 1:
		age = "an hour"
	}
	taken := h.Time.UTC().Format("2006-01-02 15:04 UTC")
	return fmt.Sprintf("The snapshot is %s old: it was taken of %s at %s.", age, h.Metadata.Name, taken)
}
