package gatekeeper

import (
	"fmt"
	"os"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	must(t, err)
	return string(text)
}

func parse(t testing.TB, texts ...string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Reader{}.Parse("test.yaml", []byte(strings.Join(texts, "\n---\n")))
	must(t, err)
	return objects
}

func content(t testing.TB, object *manifest.Object) *unstructured.Unstructured {
	t.Helper()
	decoded, err := object.Unstructured()
	must(t, err)
	return decoded
}

// engineOf returns an engine for a cluster that holds the objects and no others.
func engineOf(t testing.TB, objects []*manifest.Object) *Engine {
	t.Helper()
	namespaces, byKind := map[string]*corev1.Namespace{}, map[schema.GroupKind][]*unstructured.Unstructured{}
	e := New(Cluster{
		Namespace: func(name string) *corev1.Namespace { return namespaces[name] },
		List:      func(kind schema.GroupKind) ([]*unstructured.Unstructured, bool) { return byKind[kind], true },
	})
	for _, object := range objects {
		decoded := content(t, object)
		byKind[object.GVK.GroupKind()] = append(byKind[object.GVK.GroupKind()], decoded)
		if object.GVK.Kind == "Namespace" {
			namespaces[object.Name] = &corev1.Namespace{}
			must(t, kube.ConvertJSON(decoded.Object, namespaces[object.Name]))
		}
		e.Put(decoded)
	}
	return e
}

func creation(object *manifest.Object) *admissionv1.AdmissionRequest {
	return &admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind(object.GVK), Name: object.Name, Namespace: object.Namespace,
		Operation: admissionv1.Create, Object: runtime.RawExtension{Raw: object.JSON},
	}
}

// admit sends a request through both webhooks, and returns a line for each finding and gap, and the mutated object.
func admit(t testing.TB, e *Engine, request *admissionv1.AdmissionRequest) (lines []string, object []byte) {
	t.Helper()
	mutated, first, err := e.Mutate(t.Context(), request)
	must(t, err)
	if mutated != nil {
		request.Object.Raw = mutated
	}
	second, err := e.Validate(t.Context(), request)
	must(t, err)
	for _, found := range append(first.Findings, second.Findings...) {
		lines = append(lines, fmt.Sprintf("%s %s: %s", found.Severity, found.Code, found.Message))
	}
	for _, gap := range append(first.Gaps, second.Gaps...) {
		lines = append(lines, fmt.Sprintf("gap blocking=%t %s: %s", gap.Blocking, gap.What, gap.Why))
	}
	return lines, request.Object.Raw
}

// expect checks that there is one line for each pattern, in which "..." stands for any text.
func expect(t testing.TB, lines []string, patterns ...string) {
	t.Helper()
	matches := len(lines) == len(patterns)
	for i := 0; matches && i < len(lines); i++ {
		rest := lines[i]
		for piece := range strings.SplitSeq(patterns[i], "...") {
			var found bool
			_, rest, found = strings.Cut(rest, piece)
			matches = matches && found
		}
	}
	if !matches {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(lines, "\n"), strings.Join(patterns, "\n"))
	}
}

// policyOf is a template of the kind with the given code, and a denying constraint that matches everything.
func policyOf(kind, code string) string {
	return fmt.Sprintf(`
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: %s}
spec:
  crd: {spec: {names: {kind: %s}}}
  targets: [{target: admission.k8s.gatekeeper.sh, code: [%s]}]
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: %[2]s, metadata: {name: all}}`, strings.ToLower(kind), kind, code)
}

func regoPolicy(kind, rules string) string {
	return policyOf(kind, fmt.Sprintf("{engine: Rego, source: {version: v1, rego: %q}}", "package test\n"+rules))
}

func celPolicy(kind, expression, message string) string {
	return policyOf(kind,
		fmt.Sprintf("{engine: K8sNativeValidation, source: {validations: [{expression: %q, messageExpression: %q}]}}", expression, message))
}

func pod(metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {%s}, spec: {%s}}", metadata, spec)
}

const (
	ownImage     = "containers: [{name: main, image: registry.example/app}]"
	foreignImage = "containers: [{name: main, image: elsewhere.example/app}]"
)
