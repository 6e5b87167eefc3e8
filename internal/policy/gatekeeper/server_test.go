package gatekeeper

import (
	"fmt"
	"testing"
)

func TestTheClustersReleaseAndFlagsDecide(t *testing.T) {
	both := policyOf("Both", `{engine: Rego, source: {version: v1, rego: "package test\nviolation contains {\"msg\": \"by Rego\"}"}},
    {engine: K8sNativeValidation, source: {validations: [{expression: "false", message: by CEL}]}}`)
	expanding := regoPolicy("Pods", `violation contains {"msg": "a pod"} if input.review.object.kind == "Pod"`) + `
---
apiVersion: expansion.gatekeeper.sh/v1alpha1
kind: ExpansionTemplate
metadata: {name: pods}
spec:
  applyTo: [{groups: [apps], versions: [v1], kinds: [Deployment]}]
  templateSource: spec.template
  generatedGVK: {group: "", version: v1, kind: Pod}`
	referential := regoPolicy("Unique", `violation contains {"msg": "none"} if not data.inventory.cluster`)
	workload := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: lab}, spec: {template: {spec: {}}}}`)[0]
	for _, test := range []struct{ policy, tag, flag, want string }{
		{both, "v3.17.0", "", "error...by CEL"},
		{both, "latest", "", "error...by CEL"},
		{both, "v3.16.3", "", "error...by Rego"},
		{both, "v3.20.0", "--enable-k8s-native-validation=false", "error...by Rego"},
		{expanding, "v3.13.0", "", "error...a pod"},
		{expanding, "v3.12.0", "--enable-generator-resource-expansion", "error...a pod"},
		{expanding, "v3.12.0", "", "gap blocking=false...does not expand"},
		{referential, "v3.20.0", "--enable-referential-rules=false", "gap blocking=true...--enable-referential-rules"},
	} {
		deployment := fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: gatekeeper, namespace: gatekeeper-system},
  spec: {template: {spec: {containers: [{image: "example.com/gatekeeper:%s", args: [--operation=webhook, %q]}]}}}}`, test.tag, test.flag)
		namespace := "{apiVersion: v1, kind: Namespace, metadata: {name: lab}}"
		lines, _ := admit(t, engineOf(t, parse(t, test.policy, deployment, namespace)), creation(workload))
		expect(t, lines, test.want)
	}
}
