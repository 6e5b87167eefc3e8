package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// Stop is one cluster of the fleet, for the Applications that may go to it.
type Stop struct {
	Name        string
	Destination install.Destination
	// Omitted means that it has inputs, and was not checked.
	Omitted bool
	// Routing and Result are set once it has been checked.
	Routing install.Routing
	Result  *finding.Cluster
}

// Stops are all the clusters that a run knows of.
type Stops []*Stop

func (s Stops) without(own *Stop) Stops {
	return slices.DeleteFunc(slices.Clone(s), func(other *Stop) bool { return other == own })
}

// Place says where one of them stands.
func (s Stops) Place(own *Stop) install.Place {
	place := install.Place{Own: own.Destination}
	for _, other := range s.without(own) {
		place.Others = append(place.Others, other.Destination)
	}
	return place
}

// ReportStranded adds a gap for the Applications that every cluster has left to another. The caller finishes the results.
func (s Stops) ReportStranded() {
	taken := map[install.RoutedApplication]bool{}
	for _, stop := range s {
		for _, application := range stop.Routing.Taken {
			taken[application] = true
		}
	}
	for _, stop := range s {
		if stop.Result == nil {
			continue
		}
		others := s.without(stop)
		for _, left := range stop.Routing.Left {
			if gap, stranded := others.strand(left); stranded && !taken[left.RoutedApplication] {
				stop.Result.Gaps = append(stop.Result.Gaps, gap)
			}
		}
		if len(stop.Routing.Left) > 0 && len(stop.Result.Applications) == 0 {
			stop.Result.Notes = append(stop.Result.Notes, "No Application has this cluster as its destination.")
		}
	}
}

// strand says why an Application that no cluster has taken is a gap, if it is one.
func (s Stops) strand(left install.LeftApplication) (gap finding.Gap, stranded bool) {
	gap = finding.Gap{
		Code: finding.OtherCluster, Subject: finding.Object{Kind: finding.ClusterKind, Name: left.Destination},
		What: "Applications for " + left.Destination, Blocking: true,
	}
	var claimants []string
	omitted := false
	for _, index := range left.Claimants {
		claimants, omitted = append(claimants, s[index].Name), omitted || s[index].Omitted
	}
	switch {
	case len(claimants) == 0:
		gap.Why = "no cluster of this run is that destination; add it, or say which one it is with argocd in the configuration or with --destination"
	case !omitted:
		gap.Why = fmt.Sprintf("that is %s, to which the configuration does not send their input", strings.Join(claimants, " and "))
	case left.Unseen:
		gap.Code, gap.Subject = finding.NotRendered, left.Object
		gap.What, gap.Why = left.String(), "it could not be rendered, and may deliver Applications for this cluster; check "+claimants[0]+" to see why"
	default:
		return gap, false
	}
	return gap, true
}
