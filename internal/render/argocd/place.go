package argocd

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/install"
)

func (app *application) routedTo(destination string) install.RoutedApplication {
	return install.RoutedApplication{Object: app.Key.Object(), Source: app.Source, Destination: destination}
}

func isInCluster(d install.Destination) bool {
	return d.Name == appset.InClusterName || isInClusterServer(d.Server)
}

// place is asked for only where there are Applications, since a plan that depends on it cannot be shared.
func (c controller) place() *install.Place {
	if c.env.Cluster.Target.Place == nil || c.destination != "" {
		return nil
	}
	if c.destinations.place == nil {
		c.destinations.place = new(c.env.Cluster.Target.Place())
	}
	return c.destinations.place
}

// withStated adds the clusters that the user has described to those of Argo CD's Secrets, which only its own cluster holds.
func (c controller) withStated(clusters []appset.Cluster) []appset.Cluster {
	place := c.place()
	if place == nil {
		return clusters
	}
	for _, one := range slices.Concat([]install.Destination{place.Own}, place.Others) {
		server := cmp.Or(one.Server, "https://"+one.Name)
		if isInCluster(one) {
			server = appset.InClusterServer
		}
		isSame := func(known appset.Cluster) bool { return known.Name == one.Name || known.Server == server }
		if i := slices.IndexFunc(clusters, isSame); i >= 0 {
			clusters[i].Annotations = install.MergedStrings(clusters[i].Annotations, one.Annotations)
		} else if one.Stated {
			clusters = append(clusters, appset.Cluster{Name: one.Name, Server: server, Labels: one.Labels, Annotations: one.Annotations})
			clusters[len(clusters)-1].Unread = one.Server == "" && !isInCluster(one)
		}
	}
	return clusters
}

// is reports whether a cluster of the fleet is a destination, as destinationName gives it.
func (app *application) is(cluster install.Destination, destination string) bool {
	return app.destinationName(cluster.Name) == destination || cluster.Server != "" && app.destinationName(cluster.Server) == destination
}

// route reports whether Applications go by the fleet's names, and if so whether this one is for another cluster.
// They do once any destination is one of those names. Until then nothing tells the clusters apart.
func (app *application) route(destination string) (routed bool, left *install.LeftApplication) {
	place, state := app.place(), app.destinations
	if place == nil {
		return false, nil
	}
	left = &install.LeftApplication{RoutedApplication: app.routedTo(destination)}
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
