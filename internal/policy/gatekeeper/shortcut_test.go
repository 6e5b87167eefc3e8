package gatekeeper

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/gatekeeper/reads"
)

// trickyRego observe an object in the ways that are easiest to overlook. Each binds x, which becomes the message.
var trickyRego = []string{
	`x := count(all)`,
	`x := [c.image | some c in all]`,
	`x := count({c | some c in object_.spec.containers})`,
	`x := count(all | {object_.spec.containers[0]})`,
	`x := "twice"; object_.spec.containers[0] == object_.spec.initContainers[_]`,
	`x := "member"; all[object_.spec.containers[0]]; count(object_.spec.containers) > 1`,
	`x := first.image`,
	`x := pick(object_.spec).name`,
	`some x, _ in object_.metadata.labels`,
	`x := object_.metadata.labels[object_.spec.containers[_].name]`,
	`x := object.get(object_, ["spec", "containers", 0, "image"], "none")`,
	`x := object.get(object_.spec, "priority", object_.metadata.name)`,
	`x := object_.spec.priority; x > 5`,
	`x := sprintf("%v", [input.review.name]); endswith(x, "1")`,
	`x := count(object_.metadata.name)`,
	`x := input.review.name; not object_.spec.hostPID`,
	`x := input.review.namespace; is_array(object_.spec.volumes)`,
	`x := "named"; every c in object_.spec.containers { c.name == "main" }`,
	`x := "all"; every c in all { c.securityContext.privileged }`,
	`walk(object_.spec.containers, [x, true])`,
	`[{"name": x, "image": _}, _] = object_.spec.containers`,
	`x := by_name.main.image`,
	`x := {c.name: c | some c in object_.spec.containers}.main.image`,
	`x := array.concat(object_.spec.containers, object.get(object_.spec, "initContainers", []))[1].name`,
	`x := {"a": object_.spec.volumes}.a[_].name`,
	`x := count(all) with input.review.object.spec.initContainers as []`,
	`x := json.marshal(input.review.object.metadata)`,
	`x := count(input.review)`,
	`x := input.review[_].metadata.name`,
	`x := count(data.inventory.namespace[input.review.namespace])`,
	`data.inventory.namespace[_].v1.Service[x].spec.selector.tier == object_.metadata.labels.tier`,
	`x := count({s | s := data.inventory.namespace[_].v1.Service[_].spec})`,
	`x := "early"; any_privileged`,
}

const trickyHelpers = `
object_ := input.review.object
all contains c if some c in object_.spec.containers
all contains c if some c in object_.spec.initContainers
first := object_.spec.containers[_]
pick(spec) := spec.containers[0]
pick(spec) := spec.initContainers[0]
by_name[c.name] := c if some c in all
level(c) := 1 if c.securityContext.privileged
level(c) := 2 if c.name == "side"
any_privileged if { some c in all; level(c) == 1 }
`

var trickyCEL = [][2]string{
	{`size(object.metadata.labels) < 2`, `"labels of " + request.name`},
	{`!object.metadata.name.endsWith("1")`, `object.metadata.name`},
	{`!(object.metadata.name + "-").contains("1-")`, `object.metadata.name + object.spec.containers[0].image`},
	{`size(object.metadata.name + request.name) < 8`, `object.spec.priority`},
	{`object.spec.containers[0] != object.spec.initContainers[0]`, `"same"`},
	{`(object.spec.containers + object.spec.initContainers).all(object, object.name == "main")`, `"name"`},
	{`object.spec.containers.map(c, [c, c.name]).exists(p, p[0].image.startsWith("registry"))`, `"image"`},
	{`object.spec.?securityContext.optMap(s, s.runAsUser).orValue(0) < 5`, `"user"`},
	{`object.spec.containers.all(i, c, i == 0 || c.securityContext != null)`, `"context"`},
	{`"tier" in object.metadata.labels`, `request.namespace`},
	{`object.metadata.labels[object.spec.containers[0].name] == "web"`, `"label"`},
	{`object.spec.priority + 1 < 5`, `string(object.spec.priority)`},
	{`(has(object.spec.volumes) ? object.spec.volumes : object.spec.containers)[0].name != "main"`, `"first"`},
	{`{"a": object.spec}.a.hostPID`, `"map"`},
	{`namespaceObject.metadata.labels.stage == "production"`, `namespaceObject.metadata.name`},
	{`variables["anyObject"].spec.hostPID`, `"index"`},
	{`object.spec.containers.sortBy(c, c.name)[0].image == "other"`, `"sorted"`},
}

// randomObjects come from few choices, so that many differ in one field only.
func randomObjects(random *rand.Rand, count int) []string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	containers := func() string {
		var all []string
		for range 1 + random.IntN(2) {
			all = append(all, fmt.Sprintf("{name: %s, image: %s%s%s}", pick("main", "main", "side"), pick("registry.example/app", "other"),
				pick("", ", args: [a]", ", args: [b]"), pick("", ", securityContext: {privileged: true}", ", securityContext: null")))
		}
		return "[" + strings.Join(all, ", ") + "]"
	}
	var objects []string
	for range count {
		metadata := fmt.Sprintf("name: %s, namespace: %s%s",
			pick("web-1", "web-2", "db1", "wéb-1"), pick("shop", "lab", "vendor-a", "exempt"),
			pick("", ", labels: {tier: web}", ", labels: {tier: web, main: web, owner: sales}", `, labels: {mirror: "yes", side: db}`))
		spec := "containers: " + containers() + pick("", ", initContainers: "+containers()) + pick("", ", hostPID: true",
			", hostPID: false") +
			pick("", ", priority: 1", ", priority: 2000000", ", priority: 7.5") + pick("", ", securityContext: {runAsUser: 9}") +
			pick("", ", volumes: [{name: logs, hostPath: {path: /var/log}}]", ", volumes: [{name: main}]", ", volumes: wrong")
		objects = append(objects,
			pick(pod(metadata, spec), pod(metadata, spec), pod(metadata, spec), deployment(pick("a: b", `mirror: "yes"`), spec),
				fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: {host: %s}}",
					metadata, pick("a.example", "b.example", "c.example")),
				fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {%s}, spec: {selector: {tier: %s}, type: %s}}",
					metadata, pick("web", "db"), pick("A", "B"))))
	}
	return objects
}

func auditorOf(t testing.TB, objects []*manifest.Object, plain bool) *Auditor {
	t.Helper()
	a := engineOf(t, objects).Auditor()
	if a.plain = plain; plain {
		a.inventoryReads = reads.Everything()
		a.syncedKinds = a.settings.kindsReadBy(a.inventoryReads)
	}
	for _, object := range objects {
		if slices.Contains(a.SyncedKinds(), object.GVK.GroupKind()) {
			must(t, a.Sync(object))
		}
	}
	must(t, a.Ready(func(schema.GroupKind) bool { return true }, false))
	return a
}

func audited(t testing.TB, a *Auditor, object *manifest.Object) []string {
	t.Helper()
	verdict, err := a.Review(t.Context(), object)
	must(t, err)
	var lines []string
	for _, violation := range verdict.Violations {
		lines = append(lines, fmt.Sprintf("%s %s: %s", violation.Action, violation.Constraint, violation.Reason()))
	}
	for _, gap := range verdict.Gaps {
		lines = append(lines, fmt.Sprintf("gap %s: %s", gap.What, gap.Why))
	}
	return lines
}

func TestShortcutsAgreeWithTheFramework(t *testing.T) {
	policies := []string{testdata(t, "policies.yaml")}
	for _, body := range trickyRego {
		policies = append(policies, regoPolicy("Tricky", trickyHelpers+`violation contains {"msg": sprintf("%v", [x])} if { `+body+" }"))
	}
	policies = append(policies,
		regoPolicy("Details",
			`violation contains {"msg": "same", "details": c, "other": i} if some i, c in input.review.object.spec.containers`))
	for _, pair := range trickyCEL {
		policies = append(policies, celPolicy("Tricky", pair[0], pair[1]))
	}
	const synced = `{apiVersion: syncset.gatekeeper.sh/v1alpha1, kind: SyncSet, metadata: {name: all},
  spec: {gvks: [{group: "", version: v1, kind: Service}, {group: apps, version: v1, kind: Deployment}]}}`
	for seed, policy := range policies {
		objects := parse(t, randomObjects(rand.New(rand.NewPCG(uint64(seed), 1)), 120)...)
		cluster := append(parse(t, testdata(t, "cluster.yaml"), synced, policy), objects...)
		quick, plain := auditorOf(t, cluster, false), auditorOf(t, cluster, true)
		if gaps := quick.Gaps(); len(gaps) > 0 {
			t.Fatalf("%s\n%v", policy, gaps)
		}
		violations := 0
		for _, object := range objects {
			got, want := audited(t, quick, object), audited(t, plain, object)
			if violations += len(want); !slices.Equal(got, want) {
				t.Errorf("%s\n%s\nshortcut:  %q\nframework: %q", policy, object.JSON, got, want)
				break
			}
		}
		if violations == 0 {
			t.Errorf("nothing violates %s", policy)
		}
	}
}

func TestReplicasShareAnEvaluation(t *testing.T) {
	a := auditorOf(t, parse(t, testdata(t, "cluster.yaml"), testdata(t, "policies.yaml")), false)
	for i := range 10 {
		spec := fmt.Sprintf(
			"nodeName: node-%d, containers: [{name: main, image: registry.example/app, volumeMounts: [{name: token-%[1]d}]}]", i)
		expect(t, audited(t, a, parse(t, pod(fmt.Sprintf("name: db-%d, namespace: lab", i), spec))[0]))
	}
	evaluations := 0
	for _, p := range a.programs {
		quick, err := a.stateOf(p).shortcut()
		must(t, err)
		evaluations += len(quick.results.young)
	}
	if evaluations != 2 {
		t.Errorf("two constraints took %d evaluations for ten replicas", evaluations)
	}
}

func TestAuditorReadsOnlyWhatConstraintsNeed(t *testing.T) {
	a := auditorOf(t, parse(t, testdata(t, "cluster.yaml"), testdata(t, "policies.yaml")), false)
	if got := a.SyncedKinds(); !slices.Equal(got, []schema.GroupKind{{Kind: "ConfigMap"}}) {
		t.Errorf("the inventory holds %v", got)
	}
	if a.Audits(schema.GroupKind{Kind: "Secret"}) || !a.Audits(schema.GroupKind{Kind: "Pod"}) ||
		!a.Audits(schema.GroupKind{Group: "apps", Kind: "Deployment"}) {
		t.Error("Pods and the Deployments that are expanded are audited, and Secrets are not")
	}
	expect(t, audited(t, a, parse(t, pod("name: web-1, namespace: shop", ownImage))[0]), "deny SameOwner/same-owner")
}
