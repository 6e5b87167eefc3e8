package finding

import (
	"fmt"
	"slices"
)

// caseAdvice takes the place of a code's general advice for objects of some kinds.
type caseAdvice struct {
	kinds  []string
	advice string
}

func forKinds(advice string, kinds ...string) caseAdvice { return caseAdvice{kinds, advice} }

// adviceByKind keeps advice from speaking of what the object is not. The first entry that fits counts, and one with no kinds always fits.
var adviceByKind = map[Code][]caseAdvice{
	InsufficientResources: {
		forKinds("Lower the requests, or free some room on each node. A higher priority class can make that room.", "DaemonSet"),
		forKinds("Lower the requests, free some room or add a node."),
	},
	PodAntiAffinity: {
		forKinds("Move the pods that it avoids, keep it off their nodes, or make the anti-affinity preferred.", "DaemonSet"),
		forKinds("Add nodes, move the pods that it avoids, or make the anti-affinity preferred.", "Pod", "Job", "CronJob"),
	},
	VolumeOnOneNode: {
		forKinds("Give each pod a claim of its own with volumeClaimTemplates, or use a ReadWriteMany volume.", "StatefulSet"),
		forKinds("Keep the pods on one node, or use a ReadWriteMany volume.", "DaemonSet", "Pod", "Job", "CronJob"),
	},
	ImmutableField: {
		forKinds("Keep the old value, or delete the object first (with --cascade=orphan its pods stay).",
			"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"),
		forKinds("Keep the old value. To delete the object and make it again may destroy its data.",
			"PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition"),
		forKinds("Keep the old value, or delete the object first."),
	},
	ObjectTooLarge: {
		forKinds("Leave the descriptions out of the schema, or drop a version.", "CustomResourceDefinition"),
		forKinds("Split the object, or keep the data outside the cluster."),
	},
	UnknownField: {forKinds("Correct the field's spelling or indentation.")},
	SourcePathMissing: {
		forKinds("", "Application", "ApplicationSet"),
		forKinds("Correct the path, or add the file."),
	},
	ManifestUnreadable: {
		forKinds("Correct the file, or leave it out with directory.exclude.", "Application", "ApplicationSet"),
		forKinds("Correct the file, or leave it out with .sourceignore.", "Kustomization"),
		forKinds("Correct the file."),
	},
	ReleaseNameInvalid: {forKinds("Choose another releaseName.", "Application", "ApplicationSet", "HelmRelease")},
	ChartDependencyMissing: {
		forKinds("Correct the dependency in Chart.yaml, or put it into the chart's charts folder.", "Application", "HelmRelease"),
	},
}

// generalAdvice is for a finding that brings none of its own.
func (f Finding) generalAdvice() string {
	cases := adviceByKind[f.Code]
	fits := func(one caseAdvice) bool { return len(one.kinds) == 0 || slices.Contains(one.kinds, f.Object.Kind) }
	if i := slices.IndexFunc(cases, fits); i >= 0 && cases[i].advice != "" {
		return cases[i].advice
	}
	entry, _ := Lookup(f.Code)
	return entry.Advice
}

// StuckReleaseAdvice says how a release is freed whose last revision has a status such as pending-upgrade.
func StuckReleaseAdvice(namespace, name, status string, revision int) string {
	if revision <= 1 || status == "pending-install" || status == "uninstalling" {
		return fmt.Sprintf("If no Helm run is under way, run `helm uninstall %s -n %s`, and install it again.", name, namespace)
	}
	return fmt.Sprintf("If no Helm run is under way, run `helm rollback %s REVISION -n %s` with the last good revision.", name, namespace)
}
