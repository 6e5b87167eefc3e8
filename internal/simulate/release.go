package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// isInstalled goes by Helm's record, and else by the marks on the release's objects: the record may be
// unreadable, or kept in another namespace.
func isInstalled(c *cluster.Cluster, release install.Release) bool {
	if latest, err := helmstore.Latest(c, release.Namespace, release.Name); latest != nil || err != nil {
		return err != nil || latest.Status != "uninstalled"
	}
	return len(releasedObjects(c, release)) > 0
}

// currentRevision follows prepareUpgrade of Helm's action package: the deployed revision, or else the last.
func currentRevision(c *cluster.Cluster, release install.Release) (*helmstore.Release, error) {
	if deployed, err := helmstore.Deployed(c, release.Namespace, release.Name); deployed != nil || err != nil {
		return deployed, err
	}
	return helmstore.Latest(c, release.Namespace, release.Name)
}

// storedValues returns the values of the installed release, which Helm uses again if it is given none.
func storedValues(c *cluster.Cluster, around *surroundings.Surroundings, release install.Release) map[string]any {
	current, _ := currentRevision(c, release) // checkRelease reports a record that cannot be read.
	if current == nil {
		return nil
	}
	if current.HasValues && current.Values == nil {
		around.Gaps = append(around.Gaps, finding.Gap{
			Code: finding.ValueUnknown, Subject: finding.Object{Kind: "Release", Namespace: release.Namespace, Name: release.Name},
			What: "the values of release " + release.Namespace + "/" + release.Name, Blocking: true,
			Why: "Helm uses them again when it is given none, and a snapshot does not hold them; give them with -f",
		})
	}
	return current.Values
}

// storageOf is the namespace of a release's records.
func storageOf(step install.Step) string { return cmp.Or(step.RecordedIn, step.Release.Namespace) }

// checkRelease finds what makes Helm refuse a release before it sends anything.
func (s *Simulation) checkRelease(step install.Step) error {
	if step.Release == nil || step.Hook != "" {
		return nil
	}
	object := finding.Object{Kind: "Release", Namespace: step.Release.Namespace, Name: step.Release.Name}
	s.checkHistory(step, object)
	return s.storeRecord(step, object)
}

// checkHistory follows prepareUpgrade of Helm's action package.
func (s *Simulation) checkHistory(step install.Step, object finding.Object) {
	refuse := func(code finding.Code, advice, format string, args ...any) {
		s.reportOn(object, admission.Response{
			Findings: []finding.Finding{{Code: code, Severity: finding.Error, Message: fmt.Sprintf(format, args...), Advice: advice}},
		})
	}
	history := helmstore.History(s.cluster, storageOf(step), step.Release.Name)
	if len(history) == 0 || helmstore.StatusOf(history[0]) == "uninstalled" {
		return
	}
	status := helmstore.StatusOf(history[0])
	hasDeployed := slices.ContainsFunc(history, func(record kube.Object) bool { return helmstore.StatusOf(record) == "deployed" })
	// Flux unlocks a pending release by itself.
	byFlux := len(step.Objects) > 0 && gjson.GetBytes(step.Objects[0].JSON, `metadata.labels.helm\.toolkit\.fluxcd\.io/name`).Exists()
	if !byFlux && (strings.HasPrefix(status, "pending-") || (status == "uninstalling" || status == "unknown") && !hasDeployed) {
		revision := helmstore.NextRevision(history) - 1
		advice := finding.StuckReleaseAdvice(storageOf(step), step.Release.Name, status, revision)
		refuse(finding.ReleaseStuck, advice, "its revision %d is %s", revision, status)
	}
	current, err := currentRevision(s.cluster, install.Release{Name: step.Release.Name, Namespace: storageOf(step)})
	if err != nil {
		s.result.Gaps = append(s.result.Gaps, finding.Gap{Code: finding.NotRead, Subject: object, What: object.String(), Why: err.Error()})
		return
	}
	var unserved []string
	advice := fmt.Sprintf("Rewrite the stored manifest with the mapkubeapis plugin: `helm mapkubeapis %s -n %s`.",
		step.Release.Name, storageOf(step))
	for _, stored := range current.Objects {
		// Without discovery, a custom kind that is not known may still be served.
		if _, served := s.server.API(stored.GVK()); !served && (s.cluster.Discovered != nil || isRemoved(s.cluster, stored)) {
			unserved = append(unserved, fmt.Sprintf("%s %s (%s)", stored.Kind, stored.Name, stored.APIVersion))
			if !kube.IsBuiltInGroup(stored.GVK().Group) {
				advice = "" // The catalogue's speaks of a CRD too.
			}
		}
	}
	if len(unserved) > 0 {
		slices.Sort(unserved)
		refuse(finding.ReleaseManifestUnserved, advice, "the manifest of its revision %d holds what the cluster no longer serves: %s",
			current.Revision, strings.Join(unserved, ", "))
	}
}

func isRemoved(c *cluster.Cluster, stored helmstore.Object) bool {
	builtIn, known := kube.LookupBuiltIn(stored.GVK())
	return known && !builtIn.ExistsIn(c.Version)
}
