package redact

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/kube"
)

// plant returns JSON of a type with a canary in each text, which names the field that holds it.
func plant(goType reflect.Type, field string, within []reflect.Type) any {
	if goType = shapeOf(goType); goType == nil {
		return map[string]any{"name": canary(field)}
	}
	switch {
	case goType == reflect.TypeFor[string]():
		return canary(field)
	case goType == reflect.TypeFor[[]byte]():
		return canary(field)
	case goType.Kind() == reflect.Slice:
		return []any{plant(goType.Elem(), field, within)}
	case goType.Kind() == reflect.Map:
		return map[string]any{"name": plant(goType.Elem(), field, within)}
	case goType.Kind() != reflect.Struct || slices.Contains(within, goType):
		return nil
	}
	content := map[string]any{}
	for key, inner := range fieldsOf(goType) {
		content[key] = plant(inner.goType, inner.name, append(within, goType))
	}
	return content
}

func canary(field string) string { return "plum<" + field + ">" }

var canaries = regexp.MustCompile(`plum\\u003c(.*?)\\u003e`)

// planted returns the text fields of every built-in kind, and whether each is still there after redaction.
func planted(t *testing.T) map[string]bool {
	t.Helper()
	stays := map[string]bool{}
	note := func(content any, state bool) {
		text, err := json.Marshal(content)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range canaries.FindAllStringSubmatch(string(text), -1) {
			stays[match[1]] = stays[match[1]] || state
		}
	}
	for kind, goType := range kube.Scheme.AllKnownTypes() {
		if _, stored := kube.LookupBuiltIn(kind); !stored {
			continue
		}
		content := plant(goType, "", nil).(map[string]any)
		content["apiVersion"], content["kind"] = kind.ToAPIVersionAndKind()
		note(content, false)
		(&Redactor{Salt: "salt"}).Object(content, Keep{})
		note(content, true)
	}
	return stays
}

// TestEachTextFieldIsReadOrGone fails for a field that is new in Kubernetes, until it is in the table or in this list.
func TestEachTextFieldIsReadOrGone(t *testing.T) {
	var gone []string
	stays := planted(t)
	for _, field := range slices.Sorted(maps.Keys(stays)) {
		if !stays[field] {
			gone = append(gone, field)
		}
	}
	if want := strings.Fields(freeText); !slices.Equal(gone, want) {
		t.Errorf("these are no longer redacted: %v\nthese are redacted, which is right only if nothing reads or validates them: %v",
			without(want, gone), without(gone, want))
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(some, item) })
}

const freeText = `
APIServiceCondition.message APIServiceCondition.reason APIServiceSpec.caBundle AllocatedDeviceStatus.data AttachedVolume.devicePath
CSINodeDriver.nodeID CSIPersistentVolumeSource.volumeAttributes CSIPersistentVolumeSource.volumeHandle CSIVolumeSource.volumeAttributes
CephFSPersistentVolumeSource.path CephFSPersistentVolumeSource.secretFile CephFSPersistentVolumeSource.user CephFSVolumeSource.path
CephFSVolumeSource.secretFile CephFSVolumeSource.user CertificateSigningRequestCondition.message
CertificateSigningRequestCondition.reason CertificateSigningRequestSpec.extra CertificateSigningRequestSpec.groups
CertificateSigningRequestSpec.request CertificateSigningRequestSpec.uid CertificateSigningRequestSpec.username
CertificateSigningRequestStatus.certificate ClusterTrustBundleSpec.trustBundle ComponentCondition.error ComponentCondition.message
Condition.message Condition.reason ConfigMap.binaryData ConfigMap.data ConfigMapNodeConfigSource.kubeletConfigKey Container.args
Container.command Container.terminationMessagePath Container.workingDir ContainerResourceMetricSource.container
ContainerResourceMetricStatus.container ContainerStateTerminated.containerID ContainerStateTerminated.message
ContainerStateTerminated.reason ContainerStateWaiting.message ContainerStateWaiting.reason ContainerStatus.containerID
ControllerRevision.data CustomResourceColumnDefinition.JSONPath CustomResourceColumnDefinition.description
CustomResourceDefinitionCondition.message CustomResourceDefinitionCondition.reason CustomResourceDefinitionSpec.version
CustomResourceDefinitionVersion.deprecationWarning DaemonSetCondition.message DaemonSetCondition.reason DeploymentCondition.message
DeploymentCondition.reason Endpoint.deprecatedTopology Endpoint.topology EnvVar.value EphemeralContainerCommon.args
EphemeralContainerCommon.command EphemeralContainerCommon.terminationMessagePath EphemeralContainerCommon.workingDir Event.action
Event.message Event.note Event.reason ExecAction.command ExpressionWarning.fieldRef ExpressionWarning.warning
ExternalDocumentation.description ExternalDocumentation.url FlexPersistentVolumeSource.options FlexVolumeSource.options
FlowSchemaCondition.message FlowSchemaCondition.reason GRPCAction.service GitRepoVolumeSource.directory GitRepoVolumeSource.repository
GitRepoVolumeSource.revision GlusterfsPersistentVolumeSource.endpoints GlusterfsPersistentVolumeSource.path
GlusterfsVolumeSource.endpoints GlusterfsVolumeSource.path HTTPGetAction.host HTTPGetAction.path HTTPHeader.value HTTPIngressPath.path
HorizontalPodAutoscalerCondition.message HorizontalPodAutoscalerCondition.reason ISCSIPersistentVolumeSource.iscsiInterface
ISCSIVolumeSource.iscsiInterface ImageVolumeStatus.imageRef IngressClassParametersReference.scope IngressPortStatus.error
JSONSchemaProps.$ref JSONSchemaProps.description JSONSchemaProps.example JSONSchemaProps.id JSONSchemaProps.title JobCondition.message
JobCondition.reason LeaseCandidateSpec.binaryVersion LeaseCandidateSpec.emulationVersion LeaseSpec.holderIdentity
LeaseSpec.preferredHolder ManagedFieldsEntry.fieldsType ManagedFieldsEntry.manager ManagedFieldsEntry.subresource
NamespaceCondition.message NamespaceCondition.reason NetworkDeviceData.hardwareAddress NetworkDeviceData.ips NodeCondition.message
NodeCondition.reason NodeConfigStatus.error NodeSpec.externalID NodeSystemInfo.bootID NodeSystemInfo.machineID
NodeSystemInfo.systemUUID ObjectMeta.annotations ObjectMeta.selfLink OpaqueDeviceConfiguration.parameters
PersistentVolumeClaimCondition.message PersistentVolumeClaimCondition.reason PersistentVolumeSpec.mountOptions
PersistentVolumeStatus.message PersistentVolumeStatus.reason PodCertificateProjection.userAnnotations
PodCertificateRequestSpec.pkixPublicKey PodCertificateRequestSpec.proofOfPossession PodCertificateRequestSpec.stubPKCS10Request
PodCertificateRequestSpec.unverifiedUserAnnotations PodCertificateRequestStatus.certificateChain PodCondition.message
PodCondition.reason PodDNSConfigOption.value PodStatus.message PodStatus.reason PoolStatus.driver PoolStatus.validationError
PortStatus.error PriorityClass.description PriorityLevelConfigurationCondition.message PriorityLevelConfigurationCondition.reason
QuobyteVolumeSource.tenant QuobyteVolumeSource.user QuobyteVolumeSource.volume RBDPersistentVolumeSource.keyring
RBDPersistentVolumeSource.user RBDVolumeSource.keyring RBDVolumeSource.user ReplicaSetCondition.message ReplicaSetCondition.reason
ReplicationControllerCondition.message ReplicationControllerCondition.reason ResourceHealth.message
ResourcePoolStatusRequestSpec.driver RuntimeClassSpec.runtimeHandler ScaleIOPersistentVolumeSource.gateway
ScaleIOPersistentVolumeSource.protectionDomain ScaleIOPersistentVolumeSource.storageMode ScaleIOPersistentVolumeSource.storagePool
ScaleIOPersistentVolumeSource.system ScaleIOVolumeSource.gateway ScaleIOVolumeSource.protectionDomain ScaleIOVolumeSource.storageMode
ScaleIOVolumeSource.storagePool ScaleIOVolumeSource.system Secret.data Secret.stringData ServiceAccountTokenProjection.audience
ServiceReference.path StatefulSetCondition.message StatefulSetCondition.reason StorageClass.mountOptions StorageClass.parameters
Sysctl.value TCPSocketAction.host TokenRequest.audience VolumeAttachmentStatus.attachmentMetadata VolumeAttributesClass.parameters
VolumeError.message VolumeMountStatus.mountPath VsphereVirtualDiskVolumeSource.storagePolicyID WebhookClientConfig.caBundle
WebhookClientConfig.url WindowsSecurityContextOptions.gmsaCredentialSpec
`
