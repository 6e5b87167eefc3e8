package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// Cluster is one cluster of the fleet, for the Applications that may go to it.
type Cluster struct {
	Name        string
	Destination install.Destination
	// Omitted means that it has inputs, and was not checked.
	Omitted bool
	// Routing and Result are set once it has been checked.
	Routing install.Routing
	Result  *finding.Cluster
}

// Clusters are all the clusters that a run knows of.
type Clusters []*Cluster

func (c Clusters) without(own *Cluster) Clusters {
	return slices.DeleteFunc(slices.Clone(c), func(other *Cluster) bool { return other == own })
}

// Place says where one of them stands.
func (c Clusters) Place(own *Cluster) install.Place {
	place := install.Place{Own: own.Destination}
	for _, other := range c.without(own) {
		place.Others = append(place.Others, other.Destination)
	}
	return place
}

// reportStranded adds a gap for the Applications that every cluster has left to another. The caller finishes the results.
func (c Clusters) reportStranded() {
	taken := map[install.RoutedApplication]bool{}
	for _, member := range c {
		for _, application := range member.Routing.Taken {
			taken[application] = true
		}
	}
	for _, member := range c {
		if member.Result == nil {
			continue
		}
		others := c.without(member)
		for _, left := range member.Routing.Left {
			if gap, stranded := others.strand(left); stranded && !taken[left.RoutedApplication] {
				member.Result.Gaps = append(member.Result.Gaps, gap)
			}
		}
		if len(member.Routing.Left) > 0 && len(member.Result.Applications) == 0 {
			member.Result.Notes = append(member.Result.Notes, "No Application has this cluster as its destination.")
		}
	}
}

// strand says why an Application that no cluster has taken is a gap, if it is one.
func (c Clusters) strand(left install.LeftApplication) (gap finding.Gap, stranded bool) {
	gap = finding.Gap{
		Code: finding.OtherCluster, Subject: finding.Object{Kind: finding.ClusterKind, Name: left.Destination},
		What: "Applications for " + left.Destination, Blocking: true,
	}
	var claimants []string
	omitted := false
	for _, index := range left.Claimants {
		claimants, omitted = append(claimants, c[index].Name), omitted || c[index].Omitted
	}
	switch {
	case len(claimants) == 0:
		gap.Why = "no cluster of this run is that destination; add it, " +
			"or say which one it is with argocd in the configuration or with --destination"
	case !omitted:
		gap.Why = fmt.Sprintf("that is %s, to which the configuration does not send their input", strings.Join(claimants, " and "))
	case left.Unseen:
		gap.Code, gap.Subject = finding.NotRendered, left.Object
		gap.What = left.String()
		gap.Why = "it could not be rendered, and may deliver Applications for this cluster; check " + claimants[0] + " to see why"
	default:
		return gap, false
	}
	return gap, true
}
