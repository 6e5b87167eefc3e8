package gatekeeper

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
)

func deployment(labels, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: lab},
  spec: {selector: {matchLabels: {%s}}, template: {metadata: {labels: {%[1]s}}, spec: {%s}}}}`, labels, spec)
}

// requests are judged by testdata/policies.yaml on testdata/cluster.yaml.
var requests = []struct {
	name, object string
	want         []string
}{
	{"compliant", pod("name: a, namespace: lab", ownImage), nil},
	{"default parameter and library", pod("name: a, namespace: lab", foreignImage+", initContainers: [{name: init, image: other}]"),
		[]string{
			"error gatekeeper-denies: Gatekeeper constraint Registries/own-registry denies it: init of a pulls other; " +
				"main of a pulls elsewhere.example/app",
		}},
	{"excluded by the constraint", pod("name: a, namespace: vendor-a", foreignImage), nil},
	{"excluded by the Config", pod("name: a, namespace: exempt", foreignImage), nil},
	{"selectors", pod("name: a, namespace: shop, labels: {tier: web}", ownImage), []string{
		"warning gatekeeper-warns: ...signed-in-production warns",
	}},
	{"other namespace labels", pod("name: a, namespace: lab, labels: {tier: web}", ownImage), nil},
	{"scoped action", pod("name: web-1, namespace: shop", ownImage), []string{"warning ...same-owner warns: must belong to sales"}},
	{"CEL first", pod("name: a, namespace: lab", ownImage+", hostPID: true"), []string{
		"error ...no-host-paths denies it: shares processes: a",
	}},
	{"Rego explains CEL", pod("name: a, namespace: lab", ownImage+", volumes: [{name: logs, hostPath: {path: /var/log}}]"), []string{
		"error ...denies it: mounts /var/log (from the template's Rego...failed expression: size(variables.paths) == 0)",
	}},
	{"mutated first", pod(`name: a, namespace: lab, labels: {mirror: "yes"}`, foreignImage), nil},
	{"expanded", deployment("app: web", foreignImage), []string{"error ...[Implied by deployments] main of web-pod pulls"}},
	{"expanded and mutated", deployment(`mirror: "yes"`, foreignImage), nil},
	{"inventory", "{apiVersion: v1, kind: ConfigMap, metadata: {name: second, namespace: shop}, data: {host: a.example}}",
		[]string{"error ...lab/first has that host"}},
	{"not synced", "{apiVersion: v1, kind: ConfigMap, metadata: {name: second, namespace: shop}, data: {host: b.example}}", nil},
	{"bad selector", `{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Registries, metadata: {name: bad},
  spec: {match: {labelSelector: {matchExpressions: [{key: a, operator: Near}]}}}}`, []string{"error gatekeeper-policy-invalid: ...Near"}},
	{"bad action",
		"{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Registries, metadata: {name: bad}, spec: {enforcementAction: block}}",
		[]string{"error ...block"}},
	{"misnamed template", `{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: one},
  spec: {crd: {spec: {names: {kind: Two}}}, targets: [{target: admission.k8s.gatekeeper.sh, rego: "package two"}]}}`,
		[]string{"error ...not equal to the lowercase"}},
	{"bad mutator", `{apiVersion: mutations.gatekeeper.sh/v1, kind: AssignMetadata, metadata: {name: bad},
  spec: {location: spec.nodeName, parameters: {assign: {value: a}}}}`, []string{"error gatekeeper-policy-invalid: ...spec.nodeName"}},
}

func fixture(t testing.TB, more ...string) *Engine {
	return engineOf(t, parse(t, append([]string{testdata(t, "cluster.yaml"), testdata(t, "policies.yaml")}, more...)...))
}

func ask(t testing.TB, e *Engine, object string) []string {
	t.Helper()
	lines, _ := admit(t, e, creation(parse(t, object)[0]))
	return lines
}

func TestVerdictsInAnyOrderOfPolicies(t *testing.T) {
	objects := parse(t, testdata(t, "cluster.yaml"), testdata(t, "policies.yaml"))
	forward := engineOf(t, objects)
	slices.Reverse(objects)
	backward := engineOf(t, objects)
	for _, request := range requests {
		t.Run(request.name, func(t *testing.T) {
			expect(t, ask(t, forward, request.object), request.want...)
			expect(t, ask(t, backward, request.object), request.want...)
		})
	}
}

func TestAllFourMutators(t *testing.T) {
	_, object := admit(t, fixture(t), creation(parse(t, pod(`name: a, namespace: lab, labels: {mirror: "yes"}`, foreignImage))[0]))
	got := gjson.GetBytes(object,
		"[metadata.labels.mirrored,spec.containers.0.image,spec.containers.0.imagePullPolicy,spec.containers.0.args]").Raw
	if want := `["true","registry.example/app","Always",["--mirrored"]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestChangesTakeEffect(t *testing.T) {
	e, foreign := fixture(t), pod("name: a, namespace: lab", foreignImage)
	expect(t, ask(t, e, foreign), "error")
	changed := content(t,
		parse(t, `{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Registries, spec: {enforcementAction: dryrun,
			parameters: {prefx: a}},
  metadata: {name: own-registry, annotations: {azure-policy-assignment-id: /scope/baseline,
    azure-policy-definition-id: /definitions/1234}}}`)[0])
	e.Put(changed)
	expect(t, ask(t, e, foreign), "warning ...(Azure Policy assignment baseline, definition 1234) is violated, but only audits")
	changed.SetAnnotations(nil)
	e.Put(changed)
	expect(t, ask(t, e, foreign), "warning", "gap blocking=false ...spec.parameters.prefx")
	e.Delete(changed)
	expect(t, ask(t, e, foreign))
}

func TestDefaultWebhooksApplyOnlyWithoutTheClustersOwn(t *testing.T) {
	ignored := `{apiVersion: v1, kind: Namespace, metadata: {name: ignored, labels: {admission.gatekeeper.sh/ignore: ""}}}`
	own := `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: g}, webhooks: ` +
		`[{name: validation.gatekeeper.sh}]}`
	for _, namespace := range []string{"ignored", "gatekeeper-system"} {
		object := pod("name: a, namespace: "+namespace, foreignImage)
		expect(t, ask(t, fixture(t, ignored), object))
		expect(t, ask(t, fixture(t, ignored, own), object), "error")
	}
	request := creation(parse(t, pod("name: a, namespace: lab", foreignImage))[0])
	request.UserInfo.Username = "system:serviceaccount:gatekeeper-system:gatekeeper-admin"
	lines, _ := admit(t, fixture(t), request)
	expect(t, lines)
}

func TestTemplateOperations(t *testing.T) {
	e := engineOf(t, parse(t, strings.Replace(celPolicy("Frozen", "false", "'frozen'"), "code:", "operations: [UPDATE], code:", 1)))
	request := creation(parse(t, pod("name: a", ""))[0])
	lines, _ := admit(t, e, request)
	expect(t, lines)
	request.Operation, request.OldObject = admissionv1.Update, request.Object
	lines, _ = admit(t, e, request)
	expect(t, lines, "error ...frozen")
}

func TestGeneratedPolicyIsAnsweredFor(t *testing.T) {
	e := engineOf(t, parse(t, celPolicy("Never", "false", "'never'"), regoPolicy("Plain", `violation contains {"msg": "m"} if false`),
		`{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Never, metadata: {name: all},
  spec: {enforcementAction: scoped, scopedEnforcementActions: [{action: deny, enforcementPoints: [{name: vap.k8s.io}]}]}}`))
	kind := schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicy"}
	if !e.Covers(kind, "gatekeeper-never") || e.Covers(kind, "gatekeeper-plain") || e.Covers(kind, "gatekeeper-absent") ||
		e.Covers(kind, "never") {
		t.Error("only the policy that was generated from a CEL template is covered")
	}
	expect(t, ask(t, e, pod("name: a", "")), "error ...never")
}

func TestWhatCannotBeEvaluatedIsAGap(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a policy reached the network") }))
	defer server.Close()
	when := func(condition string) string {
		return regoPolicy("Odd", `violation contains {"msg": "m"} if { `+strings.ReplaceAll(condition, "URL", server.URL)+" }")
	}
	for policy, want := range map[string]string{
		when(`http.send({"method": "GET", "url": "URL", "raise_error": false})`):            "http.send",
		when(`not external_data({"provider": "p", "keys": []})`):                            "external_data",
		when(`net.lookup_ip_addr("127.0.0.1")`):                                             "net.lookup_ip_addr",
		when(`json.match_schema({}, {"$ref": "URL"})`):                                      "json.match_schema",
		when(`json.verify_schema("{\"$ref\": \"URL\"}")`):                                   "json.verify_schema",
		when(`input.review.namespaceObject.metadata.labels.a`):                              "Namespace lab",
		when(`undefined_function(1)`):                                                       "cannot be loaded...undefined_function",
		"{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Odd, metadata: {name: all}}": "ConstraintTemplate odd is missing",
	} {
		expect(t, ask(t, engineOf(t, parse(t, policy)), pod("name: a, namespace: lab", "")),
			"gap blocking=true Gatekeeper constraint Odd/all: ..."+want)
	}
	expect(t, ask(t, engineOf(t, parse(t, when(`input.review.name == "b"; http.send({"method": "GET", "url": "URL"})`))),
		pod("name: a", "")))

	endless := engineOf(t, parse(t, when(`n := numbers.range(1, 2000); n[_] + n[_] + n[_] < 0`)))
	endless.timeLimit = 20 * time.Millisecond
	expect(t, ask(t, endless, pod("name: a", "")), "gap blocking=true ...time limit")
}

func TestUnknownInventoryIsAGap(t *testing.T) {
	e := fixture(t)
	e.cluster.List = func(kind schema.GroupKind) ([]*unstructured.Unstructured, bool) {
		if kind.Kind == "Service" {
			t.Error("a synced kind that no template reads was listed")
		}
		return nil, false
	}
	expect(t, ask(t, e, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: lab}}"),
		"gap blocking=true ...unique-host: it reads ConfigMap")
}

func TestMutatorsThatCannotFinish(t *testing.T) {
	assign := func(location, value string) *Engine {
		return engineOf(t, parse(t, fmt.Sprintf(`{apiVersion: mutations.gatekeeper.sh/v1, kind: Assign, metadata: {name: m},
  spec: {applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}], location: %q, parameters: {assign: %s}}}`, location, value)))
	}
	object := pod("name: a", ownImage)
	expect(t, ask(t, assign("spec.containers[name: *].image", "{externalData: {provider: tags}}"), object),
		"gap blocking=true Gatekeeper Assign m: ...external data")
	expect(t, ask(t, assign("spec.containers.image", "{value: a}"), object), "error gatekeeper-failed")
}

func TestKindsThatCannotExist(t *testing.T) {
	for kinds, matchesNone := range map[string]bool{
		`{apiGroups: [""], kinds: [pods]}`:            true,
		`{apiGroups: [""], kinds: [Deployment]}`:      true,
		`{apiGroups: [apps/v1], kinds: [Deployment]}`: true,
		`{apiGroups: [""], kinds: [Deployment, Pod]}`: false,
		`{apiGroups: ["*"], kinds: [Pod]}`:            false,
		`{apiGroups: [example.com], kinds: [Widget]}`: false,
		`{kinds: [Pod]}`: false,
	} {
		text := strings.Replace(regoPolicy("Odd", `violation contains {"msg": "m"} if true`), "{name: all}",
			"{name: all}, spec: {match: {kinds: ["+kinds+"]}}", 1)
		if gaps := engineOf(t, parse(t, text)).Auditor().Gaps(); (len(gaps) > 0) != matchesNone {
			t.Errorf("%s: gaps %+v", kinds, gaps)
		}
	}
}

func TestTemplateThatDoesNotCompile(t *testing.T) {
	expect(t, ask(t, engineOf(t, nil), regoPolicy("Odd", "violation contains x if { true }")),
		"error gatekeeper-policy-invalid: ...cannot load it...unsafe")
}

func TestConstraintCRD(t *testing.T) {
	crd, err := ConstraintCRD(content(t, parse(t, testdata(t, "policies.yaml"))[0]))
	must(t, err)
	prefix := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["parameters"].Properties["prefix"]
	if crd.Name != "registries.constraints.gatekeeper.sh" || prefix.Type != "string" {
		t.Errorf("got %s, whose parameter has the type %q", crd.Name, prefix.Type)
	}
}

func TestRedactedValueIsAGapOnlyForAPolicyThatReadsIt(t *testing.T) {
	reading := func(path string) *Engine {
		return engineOf(t,
			parse(t, regoPolicy("Env",
				`violation contains {"msg": "m"} if input.review.object.spec.containers[_].env[_].`+path+` == "DEBUG"`)))
	}
	object := pod("name: a", "containers: [{env: [{name: DEBUG, value: "+redact.Marker+"-0123}]}]")
	expect(t, ask(t, reading("name"), object), "error")
	expect(t, ask(t, reading("value"), object), "gap blocking=true ...it may read spec.containers.env.value")

	redacted := "{apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: lab}, data: {%s: " + redact.Marker + "-0123}}"
	const added = "{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: lab}, data: {host: c.example}}"
	expect(t, ask(t, fixture(t, fmt.Sprintf(redacted, "other")), added))
	expect(t, ask(t, fixture(t, fmt.Sprintf(redacted, "host")), added), "gap blocking=true ...data of an object in the inventory")
}

func TestGatekeeperThatRunsWithoutItsWebhooks(t *testing.T) {
	e := fixture(t)
	e.cluster.Installed = true
	expect(t, ask(t, e, pod(`name: a, namespace: lab, labels: {mirror: "yes"}`, foreignImage)),
		"warning gatekeeper-warns: if the cluster had...elsewhere.example/app")
	if e.Covers(schema.GroupKind{Kind: "ValidatingAdmissionPolicy"}, "gatekeeper-nohostpaths") {
		t.Error("a generated policy is in force by itself")
	}
}

func TestAdviceOnAnAzureConstraintPointsAtTheAssignment(t *testing.T) {
	for metadata, want := range map[string]string{
		"annotations: {azure-policy-assignment-id: /scope/baseline}": "assignment /scope/baseline. The fix belongs in the assignment",
		"labels: {managed-by: azure-policy-addon}":                   "assignment that made this constraint",
	} {
		e := engineOf(t, parse(t, strings.Replace(celPolicy("Never", "false", "'never'"), "{name: all}", "{name: all, "+metadata+"}", 1)))
		decision, err := e.Validate(t.Context(), creation(parse(t, pod("name: a", ""))[0]))
		must(t, err)
		expect(t, []string{decision.Findings[0].Advice}, want)
	}
}
