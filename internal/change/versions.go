package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

func versionChanges(before, after map[string]string) (changes []finding.VersionChange) {
	for _, name := range sortedKeys(before, after) {
		// The subcharts of a new chart say nothing more.
		chart, _, isSubchart := strings.Cut(name, "/")
		if before[name] != after[name] && (!isSubchart || before[chart] != "" && after[chart] != "") {
			changes = append(changes, finding.VersionChange{Name: name, From: before[name], To: after[name]})
		}
	}
	return changes
}

// imagesOf gives the image of each container of a workload, by the container's name.
func imagesOf(one sent) map[string]string {
	images := map[string]string{}
	spec := gjson.GetBytes(one.JSON, kube.InTemplate(one.key.Kind, "spec"))
	for _, container := range slices.Concat(spec.Get("initContainers").Array(), spec.Get("containers").Array()) {
		images[container.Get("name").Str] = container.Get("image").Str
	}
	return images
}

// splitImage returns an image's repository, and its tag with any digest.
func splitImage(image string) (repository, version string) {
	repository, digest, hasDigest := strings.Cut(image, "@")
	if strings.Contains(digest, "/") {
		// That is a login, which the scrubber knows only in one piece.
		repository, hasDigest = image, false
	}
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository, version = repository[:colon], repository[colon+1:]
	}
	if hasDigest {
		version += "@" + digest
	}
	return repository, cmp.Or(version, "latest")
}

// imageChanges pairs the images of a container that is in both revisions. The rest are paired by their repository.
func imageChanges(was, is []sent) (changes []finding.VersionChange) {
	add := func(change finding.VersionChange) {
		if change.From != change.To && !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	before, after := lastOfEach(was), lastOfEach(is)
	unpaired := func(objects []sent, isToday bool) map[string]string {
		others, versions := after, map[string]string{}
		if isToday {
			others = before
		}
		for _, one := range objects {
			own, theirs := imagesOf(one), map[string]string{}
			if other, exists := others[one.key]; exists && len(own) > 0 {
				theirs = imagesOf(other)
			}
			for _, container := range sortedKeys(own) {
				repository, version := splitImage(own[container])
				otherRepository, otherVersion := splitImage(theirs[container])
				if repository != otherRepository {
					versions[repository] = version
				} else if isToday {
					add(finding.VersionChange{Name: repository, From: otherVersion, To: version})
				}
			}
		}
		return versions
	}
	gone, come := unpaired(was, false), unpaired(is, true)
	for _, repository := range sortedKeys(gone, come) {
		add(finding.VersionChange{Name: repository, From: gone[repository], To: come[repository]})
	}
	return changes
}

// restarts reports whether a change replaces a workload's pods.
func restarts(was, is sent) bool {
	if !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Rollout"}, is.key.Kind) {
		return false
	}
	spec := gjson.GetBytes(is.JSON, "spec")
	isHeld := spec.Get("paused").Bool() || spec.Get("replicas").Raw == "0" || spec.Get("updateStrategy.type").Str == "OnDelete"
	return !isHeld && !sameAt(was.Object, is.Object, "spec.template")
}
