package live

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

func podWith(container, spec string) string {
	return "{apiVersion: v1, kind: PodTemplate, metadata: {name: a}, template: {spec: {containers: [{name: a, image: a, " +
		container + "}], " + spec + "}}}"
}

func jobWith(spec string) string {
	return "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {completionMode: Indexed, completions: 2, " + spec +
		", template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}"
}

func setWith(spec string) string {
	return "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {selector: {matchLabels: {a: b}}, " + spec +
		", template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}"
}

func spreadWith(field string) string {
	return podWith("", "topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, "+
		field+"}]")
}

func affinityWith(field string) string {
	return podWith("", "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: a, labelSelector: {}, "+
		field+"}]}}")
}

// newFields are valid objects, each by the name of its one field that some supported release lacks or drops.
var newFields = map[string]string{
	"initContainers.0.restartPolicy": podWith("", "initContainers: [{name: b, image: b, restartPolicy: Always}]"),
	"grpc":                           podWith("livenessProbe: {grpc: {port: 1}}", ""),
	"sleep":                          podWith("lifecycle: {preStop: {sleep: {seconds: 1}}}", ""),
	"volumes.0.image":                podWith("", "volumes: [{name: a, image: {reference: a}}]"),
	"fileKeyRef": podWith("env: [{name: A, valueFrom: {fileKeyRef: {volumeName: a, path: a, key: A}}}]",
		"volumes: [{name: a, emptyDir: {}}]"),
	"clusterTrustBundle": podWith("", "volumes: [{name: a, projected: {sources: [{clusterTrustBundle: {name: a, path: a}}]}}]"),
	"podCertificate": podWith("", "volumes: [{name: a, "+
		"projected: {sources: [{podCertificate: {signerName: a.example/b, keyType: ED25519, credentialBundlePath: a}}]}}]"),
	"resourceClaims":   podWith("", "resourceClaims: [{name: a, resourceClaimName: a}]"),
	"os":               podWith("", "os: {name: linux}"),
	"hostUsers":        podWith("", "hostUsers: false"),
	"schedulingGates":  podWith("", "schedulingGates: [{name: a}]"),
	"spec.resources":   podWith("", "resources: {limits: {cpu: 1}}"),
	"hostnameOverride": podWith("", "hostnameOverride: a"),
	"resizePolicy":     podWith("resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]", ""),
	"appArmorProfile":  podWith("securityContext: {appArmorProfile: {type: RuntimeDefault}}", ""),
	"recursiveReadOnly": podWith("volumeMounts: [{name: a, mountPath: /a, readOnly: true, recursiveReadOnly: Enabled}]",
		"volumes: [{name: a, emptyDir: {}}]"),
	"supplementalGroupsPolicy": podWith("", "securityContext: {supplementalGroupsPolicy: Strict}"),
	"seLinuxChangePolicy":      podWith("", "securityContext: {seLinuxChangePolicy: Recursive}"),
	"minDomains":               spreadWith("minDomains: 2"),
	"nodeAffinityPolicy":       spreadWith("nodeAffinityPolicy: Ignore"),
	"nodeTaintsPolicy":         spreadWith("nodeTaintsPolicy: Honor"),
	"matchLabelKeys":           spreadWith("matchLabelKeys: [a]"),
	"mismatchLabelKeys":        affinityWith("mismatchLabelKeys: [a]"),
	"ordinals":                 setWith("ordinals: {start: 1}"),
	"podFailurePolicy":         jobWith("podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]}"),
	"backoffLimitPerIndex":     jobWith("backoffLimitPerIndex: 1"),
	"successPolicy":            jobWith("successPolicy: {rules: [{succeededCount: 1}]}"),
	"managedBy":                jobWith("managedBy: a.example/b"),

	"persistentVolumeClaimRetentionPolicy": setWith("persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"),
}

// Run with other releases' servers, this checks both tables of kube.NewFields.
func TestNewFieldsAreThoseThatTheServerDrops(t *testing.T) {
	plane := shared.Get(t)
	client := connect(t, plane.Kubeconfig)
	runner := &dryRunner{Client: client}
	for name, text := range newFields {
		if name == "grpc" && !plane.AtLeast(24) {
			continue // 1.23 stores it, and it is the kubelet that ignores it.
		}
		objects, err := manifest.Reader{}.Parse(name, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		written := objects[0]
		request := runner.dryRun(client.listable[written.GVK.GroupKind()], "default", "", "", json.RawMessage(written.JSON))
		// A volume or a probe that has lost its only field is invalid.
		body, err := send(t.Context(), request.SetHeader("Accept", "application/json"))
		kept := err == nil && holds(gjson.ParseBytes(body), "", name)
		if predicted := kube.NewFields(written.GVK, written.JSON, client.Version); kept != (len(predicted) == 0) {
			t.Errorf("%s: kept by the server: %v (%v); predicted: %+v", name, kept, err, predicted)
		}
	}
}

func holds(value gjson.Result, path, suffix string) (found bool) {
	if value.IsObject() || value.IsArray() {
		value.ForEach(func(key, child gjson.Result) bool {
			found = holds(child, path+"."+key.String(), suffix)
			return !found
		})
	}
	return found || strings.HasSuffix(path, "."+suffix)
}
