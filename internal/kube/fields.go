package kube

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
)

//go:generate go run fields_generate.go

//go:embed fields.txt
var fieldTable string

// introduced holds the minor release of each field that is newer than the oldest supported one.
var introduced = sync.OnceValue(func() map[string]uint {
	minors := map[string]uint{}
	for line := range strings.Lines(fieldTable) {
		var field string
		var minor uint
		if _, err := fmt.Sscanf(line, "%s %d", &field, &minor); err == nil {
			minors[field] = minor
		}
	}
	return minors
})

// gate is a feature gate without which the API server drops a field.
type gate struct {
	name string
	// on is the first minor release that has it on by default, or 0 if none has.
	on uint
	// vital means that without the field a pod is refused or never starts.
	vital bool
}

// gates are those of pods and workloads. A test compares them with a real API server.
var gates = map[string]gate{
	"core/v1.Container.restartPolicy":                              {"SidecarContainers", 29, true},
	"core/v1.ProbeHandler.grpc":                                    {"GRPCContainerProbe", 24, true},
	"core/v1.LifecycleHandler.sleep":                               {"PodLifecycleSleepAction", 30, true},
	"core/v1.VolumeSource.image":                                   {"ImageVolume", 35, true},
	"core/v1.EnvVarSource.fileKeyRef":                              {"EnvFiles", 35, true},
	"core/v1.VolumeProjection.clusterTrustBundle":                  {"ClusterTrustBundleProjection", 0, true},
	"core/v1.VolumeProjection.podCertificate":                      {"PodCertificateRequest", 0, true},
	"core/v1.PodSpec.resourceClaims":                               {"DynamicResourceAllocation", 34, true},
	"core/v1.PodSpec.os":                                           {"IdentifyPodOS", 24, false},
	"core/v1.PodSpec.hostUsers":                                    {"UserNamespacesSupport", 33, false},
	"core/v1.PodSpec.schedulingGates":                              {"PodSchedulingReadiness", 27, false},
	"core/v1.PodSpec.resources":                                    {"PodLevelResources", 34, false},
	"core/v1.PodSpec.hostnameOverride":                             {"HostnameOverride", 35, false},
	"core/v1.Container.resizePolicy":                               {"InPlacePodVerticalScaling", 33, false},
	"core/v1.Container.restartPolicyRules":                         {"ContainerRestartRules", 35, false},
	"core/v1.Lifecycle.stopSignal":                                 {"ContainerStopSignals", 0, false},
	"core/v1.VolumeMount.recursiveReadOnly":                        {"RecursiveReadOnlyMounts", 31, false},
	"core/v1.PodSecurityContext.supplementalGroupsPolicy":          {"SupplementalGroupsPolicy", 33, false},
	"core/v1.PodSecurityContext.seLinuxChangePolicy":               {"SELinuxChangePolicy", 33, false},
	"core/v1.TopologySpreadConstraint.minDomains":                  {"MinDomainsInPodTopologySpread", 27, false},
	"core/v1.TopologySpreadConstraint.nodeAffinityPolicy":          {"NodeInclusionPolicyInPodTopologySpread", 26, false},
	"core/v1.TopologySpreadConstraint.nodeTaintsPolicy":            {"NodeInclusionPolicyInPodTopologySpread", 26, false},
	"core/v1.TopologySpreadConstraint.matchLabelKeys":              {"MatchLabelKeysInPodTopologySpread", 27, false},
	"core/v1.PodAffinityTerm.matchLabelKeys":                       {"MatchLabelKeysInPodAffinity", 31, false},
	"core/v1.PodAffinityTerm.mismatchLabelKeys":                    {"MatchLabelKeysInPodAffinity", 31, false},
	"core/v1.PersistentVolumeClaimSpec.volumeAttributesClassName":  {"VolumeAttributesClass", 34, false},
	"apps/v1.StatefulSetSpec.ordinals":                             {"StatefulSetStartOrdinal", 27, false},
	"apps/v1.StatefulSetSpec.persistentVolumeClaimRetentionPolicy": {"StatefulSetAutoDeletePVC", 27, false},
	"batch/v1.CronJobSpec.timeZone":                                {"CronJobTimeZone", 25, false},
	"batch/v1.JobSpec.podFailurePolicy":                            {"JobPodFailurePolicy", 26, false},
	"batch/v1.JobSpec.backoffLimitPerIndex":                        {"JobBackoffLimitPerIndex", 29, false},
	"batch/v1.JobSpec.successPolicy":                               {"JobSuccessPolicy", 31, false},
	"batch/v1.JobSpec.managedBy":                                   {"JobManagedBy", 32, false},
}

// NewField is a field that an object sets and that a release does not have, or has switched off.
type NewField struct {
	Path string
	// Introduced is the minor release that brought it, if that is later than the cluster's.
	Introduced uint
	// Gate is set if the release has the field, but drops it unless this feature gate was switched on.
	Gate string
	// Vital means that without the field a pod is refused or never starts.
	Vital bool
}

// NewFields lists the fields in a built-in object's JSON that are too new for a release.
func NewFields(kind schema.GroupVersionKind, data []byte, release *version.Version) []NewField {
	var found []NewField
	WalkFields(kind, data, func(visit FieldVisit) {
		if visit.Owner == nil {
			return
		}
		key := strings.TrimPrefix(visit.Owner.PkgPath(), "k8s.io/api/") + "." + visit.Owner.Name() + "." + visit.Name
		gate, gated := gates[key]
		field := NewField{}
		switch {
		case introduced()[key] > release.Minor():
			field.Introduced = introduced()[key]
		case gated && (gate.on > release.Minor() || gate.on == 0 && release.Minor() <= Embedded.Minor()) && !saysNothing(visit.Value):
			field.Gate, field.Vital = gate.name, gate.vital
		default:
			return
		}
		field.Path = visit.Path.String()
		within := func(parent NewField) bool {
			return strings.HasPrefix(field.Path, parent.Path+".") || strings.HasPrefix(field.Path, parent.Path+"[")
		}
		// The API server ignores a status that comes with an object.
		if !strings.HasPrefix(field.Path, "status.") && !slices.ContainsFunc(found, within) {
			found = append(found, field)
		}
	})
	return found
}

// saysNothing reports whether a gated field loses nothing by being dropped: it is empty, or hostUsers: true.
func saysNothing(value any) bool {
	items, isList := value.([]any)
	entries, isMap := value.(map[string]any)
	return value == true || value == "" || isList && len(items) == 0 || isMap && len(entries) == 0
}
