package render

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/appset"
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

func (app *application) routedTo(destination string) RoutedApplication {
	return RoutedApplication{Object: app.key.object(), Source: app.Source, Destination: destination}
}

// LeftApplication is one that goes to another cluster.
type LeftApplication struct {
	RoutedApplication
	// Unseen marks one of Argo CD's own cluster that could not be rendered, and so may deliver others.
	Unseen bool
	// Claimants are the indexes in Place.Others of the clusters that are that destination.
	Claimants []int
}

func (d Destination) inCluster() bool {
	return d.Name == appset.InClusterName || isInClusterServer(d.Server)
}

// place is asked for only where there are Applications, since a plan that depends on it cannot be shared.
func (r *renderer) place() *Place {
	if r.target.Place == nil || r.options.Destination != "" {
		return nil
	}
	if r.destinations.place == nil {
		r.destinations.place = new(r.target.Place())
	}
	return r.destinations.place
}

// withStated adds the clusters that the user has described to those of Argo CD's Secrets, which only its own cluster holds.
func (r *renderer) withStated(clusters []appset.Cluster) []appset.Cluster {
	place := r.place()
	if place == nil {
		return clusters
	}
	for _, one := range slices.Concat([]Destination{place.Own}, place.Others) {
		server := cmp.Or(one.Server, "https://"+one.Name)
		if one.inCluster() {
			server = appset.InClusterServer
		}
		if i := slices.IndexFunc(clusters, func(known appset.Cluster) bool { return known.Name == one.Name || known.Server == server }); i >= 0 {
			clusters[i].Annotations = mergedStrings(clusters[i].Annotations, one.Annotations)
		} else if one.Stated {
			clusters = append(clusters, appset.Cluster{Name: one.Name, Server: server, Labels: one.Labels, Annotations: one.Annotations})
		}
	}
	return clusters
}

// is reports whether a cluster of the fleet is a destination, as destinationName gives it.
func (app *application) is(cluster Destination, destination string) bool {
	return app.destinationName(cluster.Name) == destination || cluster.Server != "" && app.destinationName(cluster.Server) == destination
}

// route reports whether Applications go by the fleet's names, and if so whether this one is for another cluster.
// They do once any destination is one of those names. Until then nothing tells the clusters apart.
func (app *application) route(destination string) (routed bool, left *LeftApplication) {
	place, state := app.place(), &app.destinations
	if place == nil {
		return false, nil
	}
	left = &LeftApplication{RoutedApplication: app.routedTo(destination)}
	for i, other := range place.Others {
		if app.is(other, destination) {
			left.Claimants = append(left.Claimants, i)
		}
	}
	here := app.is(place.Own, destination)
	state.routed = state.routed || place.Own.Stated || here || len(left.Claimants) > 0
	if !state.routed {
		state.guessed = true
	}
	if here || !state.routed {
		left = nil
	}
	return state.routed, left
}
