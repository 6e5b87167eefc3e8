package conformance

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Marker is a policy and an object that it refuses. It shows when the API server has loaded the policies before it.
type Marker struct {
	Policy  []*unstructured.Unstructured
	Refused *unstructured.Unstructured
}

// Markers returns one for each kind of policy that Kubernetes 1.minor has.
func Markers(minor uint) (markers []Marker) {
	add := func(kind, name, policy, binding string) {
		markers = append(markers, Marker{
			Policy: objectsOf([]tree{
				newObject(registration+kind, "", name,
					"spec: {matchConstraints: {objectSelector: {matchLabels: {marker: %s}}, resourceRules: [%s]}, %s}",
					name, rule("configmaps"), policy),
				newObject(registration+kind+"Binding", "", name, "spec: {policyName: %s, %s}", name, binding),
			}),
			Refused: newObject("v1/ConfigMap", "default", name, "metadata: {labels: {marker: %s}}", name).object(),
		})
	}
	if minor >= 30 {
		add("ValidatingAdmissionPolicy", "validating", "validations: [{expression: 'false'}]", "validationActions: [Deny]")
	}
	if minor >= 36 {
		add("MutatingAdmissionPolicy", "mutating",
			`reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: `+
				`'/absent'}]"}}]`, "")
	}
	return markers
}
