package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

func (q *queue) unmetDependencies(one *queued) []install.Key {
	if one.dependsOnReported {
		return nil
	}
	var unmet []install.Key
	for _, key := range one.Declared.DependsOn {
		if other := q.byKey[key]; other != nil && !other.done || other == nil && q.env.Cluster.Find(key) == nil {
			unmet = append(unmet, key)
		}
	}
	return unmet
}

// reportDependency is for when every resource waits for another. It follows the first one's dependencies to the end,
// which is something absent or a cycle, reports that, and lets the resource there go on.
func (q *queue) reportDependency() {
	var path []*queued
	one, before := q.pending[0], q.env.Out.Mark()
	defer func() {
		one.dependsOnReported = true
		q.env.Out.Credit(before, one.Key.String())
	}()
	for {
		if start := slices.Index(path, one); start >= 0 {
			var names []string
			for _, member := range append(path[start:], one) {
				names = append(names, member.Name)
			}
			message := "dependsOn is a cycle: " + strings.Join(names, " waits for ")
			q.env.Out.AddError(finding.FluxDependencyUnmet, one.Identity(), one.Locate("spec.dependsOn"), message)
			return
		}
		unmet := q.unmetDependencies(one)
		if next := slices.IndexFunc(unmet, func(key install.Key) bool { return q.byKey[key] != nil }); next >= 0 {
			path, one = append(path, one), q.byKey[unmet[next]]
			continue
		}
		for _, key := range unmet {
			q.reportAbsentDependency(one, key)
		}
		return
	}
}

// reportAbsentDependency gives an error where the cluster shows all that Flux has, and no unrendered part may deliver more.
func (q *queue) reportAbsentDependency(one *queued, key install.Key) {
	out, cluster := q.env.Out, q.env.Cluster
	apiVersion, at := cluster.ServedVersion(key.GroupKind), one.Locate("spec.dependsOn")
	listed := apiVersion != "" && cluster.Target.Lookup != nil && cluster.Lists(apiVersion, key.Kind, key.Namespace)
	mayCome := slices.ContainsFunc(out.Unseen, func(part install.Unseen) bool { return !part.Absent && !part.Elsewhere })
	if listed && !mayCome {
		out.AddError(finding.FluxDependencyUnmet, one.Identity(), at, fmt.Sprintf("it waits for %s, which does not exist", key))
	} else {
		message := fmt.Sprintf("it waits for %s, which is neither among the inputs nor known in the cluster", key)
		out.AddWarning(finding.FluxDependencyUnmet, one.Identity(), at, message)
	}
	out.LastFinding().Missing = finding.Reference{Object: key.Object()}
	out.Unseen = append(out.Unseen, install.Unseen{Name: key.String(), Application: key.String(), Absent: true})
}
