package change

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

// Change is the difference between two plans for one cluster.
type Change struct {
	earlier, today *revision
	// Applications are those that differ, by name.
	Applications []finding.ApplicationChange
	// differing are today's objects that are new or changed.
	differing map[install.Key]bool
}

// Between compares two plans. The cluster tells the scope of custom kinds.
func Between(earlier, today *render.Plan, on *cluster.Cluster) *Change {
	defined := scopesIn(earlier, today)
	c := &Change{earlier: newRevision(earlier, on, defined), today: newRevision(today, on, defined), differing: map[install.Key]bool{}}
	oldCharts, newCharts := earlier.Versions(), today.Versions()
	names := slices.Concat(sortedKeys(c.earlier.applications, c.today.applications), sortedKeys(today.Unrendered))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if changed := c.compare(name, oldCharts[name], newCharts[name]); changed.Action != "" {
			c.Applications = append(c.Applications, changed)
		}
	}
	return c
}

func sortedKeys[V any](all ...map[string]V) (keys []string) {
	for _, one := range all {
		keys = slices.AppendSeq(keys, maps.Keys(one))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// lastOfEach has the last sending of each object, since a hook may be sent at several events.
func lastOfEach(objects []sent) map[install.Key]sent {
	byKey := map[install.Key]sent{}
	for _, one := range objects {
		byKey[one.key] = one
	}
	return byKey
}

// compare gives no Action to an application that is the same in both.
func (c *Change) compare(name string, oldCharts, newCharts map[string]string) finding.ApplicationChange {
	was, is := c.earlier.applications[name], c.today.applications[name]
	changed := finding.ApplicationChange{Name: name}
	before, after := lastOfEach(was), lastOfEach(is)
	for _, one := range is {
		if old, existed := before[one.key]; after[one.key] != one || existed && sameJSON(old.JSON, one.JSON) {
			continue
		}
		changed.Objects, c.differing[one.key] = append(changed.Objects, one.key.Object()), true
		// The object may come from another application.
		if old, existed := c.earlier.byKey[one.key]; existed && restarts(old, one) {
			changed.Restarts = append(changed.Restarts, one.key.Object())
		}
	}
	isUnrendered := c.today.isUnrendered(name)
	if !isUnrendered && !c.earlier.isUnrendered(name) && len(is) > 0 {
		changed.Charts, changed.Images = versionChanges(oldCharts, newCharts), imageChanges(was, is)
	}
	switch {
	case len(was) == 0 && !c.earlier.isUnrendered(name):
		changed.Action = finding.Added
	case len(is) == 0 && !isUnrendered:
		changed.Action = finding.Removed
	case len(changed.Objects)+len(changed.Charts) > 0 || len(before) != len(after) || c.readsChange(name) || c.isGivenChange(name):
		changed.Action = finding.Changed
	}
	return changed
}

// isUnrendered reports whether an application is there, and nothing of it could be rendered.
func (r *revision) isUnrendered(application string) bool {
	if r.Unrendered[application] != "" && len(r.applications[application]) == 0 {
		return true
	}
	return r.sends[application] == 0 && (slices.ContainsFunc(r.Unseen, func(part install.Unseen) bool {
		return part.Application == application
	}) || len(r.applications[application]) == 0 && slices.ContainsFunc(r.Findings, func(found finding.Finding) bool {
		return found.Application == application && found.IsError()
	}))
}

// isGivenChange reports whether a part that could not be rendered has other files or settings than before.
func (c *Change) isGivenChange(application string) bool {
	digest := c.today.Unrendered[application]
	return digest != "" && digest != c.earlier.Unrendered[application]
}

// readsChange reports whether a resource that could not be rendered has a changed source, or changed values in another object.
func (c *Change) readsChange(application string) bool {
	resource := c.today.Resources[application]
	if resource == nil || !c.today.isUnrendered(application) {
		return false
	}
	const references = "[spec.chartRef,spec.chart.spec.sourceRef,spec.sourceRef,spec.valuesFrom,spec.postBuild.substituteFrom].@flatten"
	for _, reference := range gjson.GetBytes(resource.JSON, references).Array() {
		namespace := cmp.Or(reference.Get("namespace").Str, resource.Key.Namespace)
		named := finding.Object{Kind: reference.Get("kind").Str, Namespace: namespace, Name: reference.Get("name").Str}
		was, is := c.earlier.named(named), c.today.named(named)
		if !sameJSON(was, is) {
			return true
		}
		// A HelmChart has a source of its own.
		if own := gjson.GetBytes(is, "spec.sourceRef"); own.Exists() {
			named.Kind, named.Name = own.Get("kind").Str, own.Get("name").Str
			if !sameJSON(c.earlier.named(named), c.today.named(named)) {
				return true
			}
		}
	}
	return false
}

// named returns the JSON of an object, or nil.
func (r *revision) named(object finding.Object) []byte {
	for _, one := range slices.Backward(r.objects) {
		if one.key.Object() == object {
			return one.JSON
		}
	}
	return nil
}

// Unchanged counts today's applications that are the same as before. Left counts the releases that neither plan has.
func (c *Change) Unchanged(left int) int {
	count := len(c.today.applications)
	for name := range c.today.Unrendered {
		if len(c.today.applications[name]) == 0 {
			count++
		}
	}
	if len(c.today.Resources) == 0 {
		count += left // No HelmRelease stands for them.
	}
	for _, application := range c.Applications {
		if len(c.today.applications[application.Name]) > 0 || c.today.Unrendered[application.Name] != "" {
			count--
		}
	}
	return count
}

// Conclude completes a result whose known findings are marked. A change within an application that cannot be rendered does not
// pass as known, and an unchanged application with something new is affected. It takes the scrubbed names of Unrendered.
func Conclude(result *finding.Cluster, unrendered []string) {
	changes := result.Changes
	reached := map[string]bool{"": true}
	for _, application := range changes.Applications {
		reached[application.Name] = true
	}
	affect := func(name string) {
		if !reached[name] {
			reached[name], changes.Unchanged = true, max(changes.Unchanged-1, 0)
			changes.Applications = append(changes.Applications, finding.ApplicationChange{Name: name, Action: finding.Affected})
		}
	}
	for _, name := range unrendered {
		if gap, isHidden := gapOfBroken(result, name); isHidden {
			result.Gaps = append(result.Gaps, gap)
		}
	}
	for i := range result.Gaps {
		gap := &result.Gaps[i]
		if gap.Suppressed.By == finding.ByBaseline && slices.Contains(unrendered, gap.Application) {
			gap.Suppressed = finding.Suppression{}
		}
		if gap.Blocking && gap.Stands() {
			affect(gap.Application)
		}
	}
	for _, found := range result.Findings {
		if found.Stands() && found.Severity != finding.Info {
			affect(found.Application)
		}
	}
}

// gapOfBroken is for a changed application that a known error keeps from being rendered, so that nothing judges the change.
func gapOfBroken(result *finding.Cluster, application string) (gap finding.Gap, isHidden bool) {
	for _, found := range result.Findings {
		if found.Application != application || found.Severity != finding.Error || found.Stage != finding.Render {
			continue
		} else if found.Stands() {
			return gap, false
		} else if found.Suppressed.By == finding.ByBaseline {
			isHidden, gap = true, finding.Gap{
				Code: finding.NotRendered, Subject: cmp.Or(found.Object, finding.SourceNamed(application)), Application: application,
				What: "the change to " + application, Why: "it cannot be rendered, as before: " + found.Message,
				Location: found.Location, Blocking: true,
			}
		}
	}
	return gap, isHidden
}

// Unrendered names the changed applications of which nothing could be rendered.
func (c *Change) Unrendered() (names []string) {
	for _, application := range c.Applications {
		if c.today.isUnrendered(application.Name) || c.isGivenChange(application.Name) {
			names = append(names, application.Name)
		}
	}
	return names
}
