package profile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// release is the major, minor and patch of Kubernetes, and then the platform's build of it, such as the 2 of +rke2r2.
type release [4]int

func (r release) isBefore(other release) bool { return slices.Compare(r[:], other[:]) < 0 }

// stretch has the releases from the first up to, but without, the end.
type stretch struct{ first, end release }

var everyRelease = stretch{end: release{math.MaxInt}}

func (s stretch) has(r release) bool { return !r.isBefore(s.first) && r.isBefore(s.end) }

// The last number of a suffix is the build, as in +k3s1, +rke2r2 and +k0s.0.
var releaseText = regexp.MustCompile(`^v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9})(?:-[^+]*)?(?:\+(?:.*\D(\d{1,9})|.*))?)?$`)

// stretchOf returns the releases that a version may mean: 1.33 is any patch, and 1.33.9 any build. Other text may mean all.
func stretchOf(version string) (s stretch, isVersion bool) {
	parts := releaseText.FindStringSubmatch(version)
	if parts == nil {
		return everyRelease, false
	}
	for i, part := range parts[1:] {
		if part != "" {
			s.first[i], _ = strconv.Atoi(part) // It has only a few digits.
			s.end = s.first
			s.end[i]++
		}
	}
	return s, true
}

func (r ReleaseRange) stretch() (stretch, error) {
	whole := everyRelease
	for _, bound := range []struct {
		version string
		into    *release
	}{{r.From, &whole.first}, {r.Before, &whole.end}} {
		if meant, isVersion := stretchOf(bound.version); isVersion {
			*bound.into = meant.first
		} else if bound.version != "" {
			return whole, fmt.Errorf("%s is not a version such as 1.34, 1.34.6 or 1.34.6+rke2r2", bound.version)
		}
	}
	if whole == everyRelease || !whole.first.isBefore(whole.end) {
		return whole, errors.New("a range needs from or before, and from must be the earlier")
	}
	return whole, nil
}

func (rs Releases) verify() error {
	if rs != nil && len(rs) == 0 {
		return errors.New("it is empty")
	}
	for _, r := range rs {
		if _, err := r.stretch(); err != nil {
			return err
		}
	}
	return nil
}

// include reports whether the ranges have some of the releases that the versions may mean, and whether they have all.
func (rs Releases) include(versions []string) (some, all bool) {
	if rs == nil {
		return true, true
	}
	var ranges []stretch
	var edges []release
	for _, r := range rs {
		s, _ := r.stretch() // It was verified when the profile was loaded.
		ranges, edges = append(ranges, s), append(edges, s.first, s.end)
	}
	all = true
	for _, version := range versions {
		meant, _ := stretchOf(version)
		// The answer changes only at an edge.
		for _, r := range slices.Concat(edges, []release{meant.first}) {
			if meant.has(r) {
				included := slices.ContainsFunc(ranges, func(s stretch) bool { return s.has(r) })
				some, all = some || included, all && included
			}
		}
	}
	return some, all
}

// versionsOf returns the API server's version and those of some nodes, which differ during an upgrade.
// A version that the user supposes stands for all of them. It is "" if nothing gives one.
func versionsOf(c *cluster.Cluster, nodes map[string]bool) []string {
	switch {
	case c.Version == nil || c.Version == kube.Embedded:
		return []string{""}
	case c.GitVersion == "" || len(c.Version.Components()) < 3:
		return []string{c.Version.String()}
	}
	versions := sets.New(c.GitVersion)
	for name := range nodes {
		versions.Insert(cluster.Get[corev1.Node](c, "", name).Status.NodeInfo.KubeletVersion)
	}
	return sets.List(versions.Delete(""))
}
