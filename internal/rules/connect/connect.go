// Package connect holds the rules about whether what is installed can reach and be reached, has its rights, finds what it refers to,
// and is acted on by something.
package connect

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

// Rules are those of this package's files.
var Rules rules.Set[*Subject]

type rule = rules.Rule[*Subject]

// Subject is one object of the input as the API server would store it, or one that is installed.
// A finding is about the subject, and its Field is a path in it.
type Subject struct {
	ID     cluster.ID
	Object kube.Object
	// Sent is nil for an object that is installed already, whose status is then real.
	Sent *rules.Sent
	*Install
}

// GroupKind lets a rule's For choose its subjects.
func (s *Subject) GroupKind() schema.GroupKind { return s.ID.GroupKind }

// Install is what the subjects of one pass share. Its zero value is for a cluster as it stands.
type Install struct {
	// Brought has each object of the input. The cluster lacks one that was refused, which is no reason for a second finding,
	// and a hook that was deleted.
	Brought map[cluster.ID]*rules.Sent
	// Before has what the cluster held, or nil, in each place that the install has changed.
	Before map[cluster.ID]kube.Object
	// Now is the present of a cluster as it stands, and zero for a check of an input.
	Now time.Time
	// Made are the workloads of the input, and those that operators will make for it.
	Made []*Workload
	// Sequence is nil for a cluster as it stands.
	Sequence Sequence
}

// kinds is short for the For of a rule.
func kinds(all ...schema.GroupKind) []schema.GroupKind { return all }
