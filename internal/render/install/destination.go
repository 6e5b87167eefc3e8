package install

import (
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// Destination is a cluster of a fleet, as Argo CD knows it.
type Destination struct {
	Name, Server string
	// Stated means that the user has said so. Otherwise Name is just the snapshot's or the context's.
	Stated              bool
	Labels, Annotations map[string]string
}

// Place is where the checked cluster stands in its fleet.
type Place struct {
	Own    Destination
	Others []Destination
}

// Routing says which Applications a plan has taken for its cluster, and which it has left to others.
type Routing struct {
	Taken []RoutedApplication
	Left  []LeftApplication
}

// RoutedApplication identifies an Application across the clusters of a fleet.
type RoutedApplication struct {
	finding.Object
	Source      manifest.Source
	Destination string
}

// LeftApplication is one that goes to another cluster.
type LeftApplication struct {
	RoutedApplication
	// Unseen marks one of Argo CD's own cluster that could not be rendered, and so may deliver others.
	Unseen bool
	// Claimants are the indexes in Place.Others of the clusters that are that destination.
	Claimants []int
}
