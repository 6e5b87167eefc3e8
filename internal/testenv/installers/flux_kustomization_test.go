package installers_test

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/testenv/installers"
)

const (
	fluxMark    = "kustomize.toolkit.fluxcd.io/"
	fluxTimeout = "3m"
)

// kustomized is a scenario's repository for Kustomizations.
type kustomized struct {
	*fluxApplication
	account string
	// more are further files of both commits.
	more map[string]string
	// apart names the file of each object that is not with the others, by commit and by the object's name.
	apart [2]map[string]string
	// own is the file of all other objects.
	own string
}

func (k *kustomized) kustomization(name string) installers.Object {
	object := installers.Parse(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: %s},
		spec: {interval: 10h, timeout: %s, prune: true, path: ./apps/%[1]s, targetNamespace: %[2]s, sourceRef: %[4]s}}`,
		name, k.Name, fluxTimeout, k.sourceRef())
	if k.account != "" {
		object.Set("spec.serviceAccountName", "%s", k.account)
	}
	return object
}

func (a *fluxApplication) asKustomization(account string) {
	k := &kustomized{fluxApplication: a, account: account, more: map[string]string{}, apart: [2]map[string]string{{}, {}},
		own: "main/all.yaml"}
	a.addResource(k.kustomization("main"))
	a.files = k.repository
	for _, setting := range []struct {
		trait, field, value string
		oneIn               int
	}{
		{"no prune", "prune", "false", 6},
		{"force", "force", "true", 4},
		{"wait", "wait", "true", 6},
		{"images", "images", "[{name: example.com/web, newName: mirror.example.com/web}]", 6},
		{"common metadata", "commonMetadata", "{labels: {example.com/tier: common}}", 6},
		{"patch", "patches", `[{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/replicas", "value": 4}]'}]`, 8},
		{"ignored fields", "ignore", "[{paths: [/spec/replicas, /data/mode]}]", 6},
		{"no target namespace", "targetNamespace", "null", 30},
	} {
		if a.Has(setting.trait, setting.oneIn) {
			a.set(setting.field, "%s", setting.value)
		}
	}
	k.chooseLayout()
	k.addMarks()
	k.addVariables()
	k.addOrder()
	k.addSecrets()
}

func (k *kustomized) repository(commit int) map[string]string {
	byFile := map[string]installers.Objects{}
	for _, object := range k.Commits[commit] {
		file := k.apart[commit][object.GetName()]
		if file == "" {
			file = k.own
		}
		byFile[file] = append(byFile[file], object)
	}
	files := maps.Clone(k.more)
	for file, objects := range byFile {
		files[file] = objects.YAML()
	}
	return files
}

// addApart puts an object of both commits into a file of its own.
func (k *kustomized) addApart(file string, object installers.Object) {
	k.Add(object)
	k.apart[0][object.GetName()], k.apart[1][object.GetName()] = file, file
}

func (k *kustomized) setSource(field, value string) {
	for _, source := range k.source {
		source.Set("spec."+field, "%s", value)
	}
}

func (k *kustomized) chooseLayout() {
	switch story := k.story(3, "kustomization with an unknown field", "base", "base with an unknown field", "base in a sparse checkout",
		"base outside a sparse checkout", "ignored file", "stray YAML file", "component", "missing component"); story {
	case "kustomization with an unknown field":
		k.more["main/kustomization.yaml"] = "{resources: [all.yaml], resource: [absent.yaml]}"
	case "base", "base with an unknown field", "base in a sparse checkout", "base outside a sparse checkout":
		k.own, k.more["main/kustomization.yaml"], k.more["base/kustomization.yaml"] = "base/all.yaml", "resources: [../base]",
			"resources: [all.yaml]"
		switch story {
		case "base with an unknown field":
			k.more["base/kustomization.yaml"] += "\nlabel: a"
		case "base in a sparse checkout":
			k.setSource("sparseCheckout", "[./apps]")
		case "base outside a sparse checkout":
			k.setSource("sparseCheckout", "[apps/main]")
		}
	case "ignored file":
		k.addApart("main/draft.yaml", installers.ConfigMap("draft"))
		k.source[installers.Pick(k.Scenario, 0, 1)].Set("spec.ignore", "draft.yaml")
	case "stray YAML file":
		k.more["main/notes.yaml"] = "owner: shop"
		if k.Chance(2) {
			k.more[".sourceignore"] = "notes.yaml"
		}
	case "component", "missing component":
		k.addApart("extra/all.yaml", installers.ConfigMap("extra"))
		k.more["extra/kustomization.yaml"] = "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [all.yaml]}"
		k.set("components", "%s", map[string]string{"component": "[../extra]", "missing component": "[../extra, ../absent]"}[story])
		k.set("ignoreMissingComponents", "%t", k.Chance(2))
	}
}

func (k *kustomized) addMarks() {
	mark := installers.Pick(k.Scenario, [2]string{"ssa", "IfNotPresent"}, [2]string{"ssa", "Merge"}, [2]string{"ssa", "Ignore"},
		[2]string{"force", "enabled"}, [2]string{"reconcile", "disabled"})
	switch k.story(3, "marked in the source", "marked in the cluster") {
	case "marked in the source":
		for _, object := range k.Commits[1] {
			object.Annotate(fluxMark+mark[0], mark[1])
		}
	case "marked in the cluster":
		k.Edits = append(k.Edits, installers.Edit{
			Manager: installers.Pick(k.Scenario, "kubectl-annotate", "flux"), Kind: "Deployment", Name: "web", Type: types.MergePatchType,
			Patch: fmt.Sprintf("{metadata: {annotations: {%s: %s}}}", fluxMark+mark[0], mark[1]),
		})
	default:
		return
	}
	k.Traits = append(k.Traits, mark[0]+": "+mark[1])
}

func (k *kustomized) addVariables() {
	text := map[string]string{"variable": "${size}", "variable with a default": "${absent:=small}", "undefined variable": "x${absent}",
		"variable that is a number": "${count}"}[k.story(4, "variable", "variable with a default", "undefined variable",
		"variable that is a number")]
	if text == "" {
		return
	}
	k.Commits[1] = append(k.Commits[1], installers.ConfigMap("filled").Set("data.a", "%q", text))
	k.addResource(installers.ConfigMap("variables").Set("data", "{size: large, count: '2'}"))
	k.set("postBuild", "{substitute: {count: '3'}, substituteFrom: [{kind: ConfigMap, name: variables}]}")
}

func (k *kustomized) addOrder() {
	pod := installers.Parse(`{apiVersion: v1, kind: Pod, metadata: {name: tool},
		spec: {serviceAccountName: runner, containers: [{name: tool, image: 'example.com/tool:1'}]}}`)
	runner := installers.Parse(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}`)
	claim := installers.Claim("waiting", installers.WaitingClass)
	first := k.kustomization("first")
	useClaim := func() {
		for _, commit := range k.Commits {
			commit.Find("Deployment", "web").Set("spec.template.spec.volumes.+",
				"{name: more, persistentVolumeClaim: {claimName: waiting}}")
		}
	}
	switch k.story(2, "pod with its account", "pod after its account", "claim with its user", "claim before its user", "unused claim",
		"health check", "CRD with its object", "object moves to another Kustomization", "child Kustomization dropped", "paused") {
	case "pod with its account":
		k.Commits[1] = append(k.Commits[1], pod, runner)
		return
	case "pod after its account":
		k.Commits[1] = append(k.Commits[1], pod)
		k.addApart("first/all.yaml", runner)
	case "claim with its user":
		k.Add(claim)
		k.set("wait", "true")
		useClaim()
		return
	case "claim before its user":
		k.addApart("first/all.yaml", claim)
		first.Set("spec.wait", "%t", k.Has("waited for", 2))
		useClaim()
	case "unused claim":
		k.Commits[1] = append(k.Commits[1], claim)
		return
	case "health check":
		name := installers.Pick(k.Scenario, "web", "web", "absent")
		k.main(1).Set("spec.healthChecks", "[{apiVersion: apps/v1, kind: Deployment, name: %s, namespace: %s}]", name, k.Name)
		return
	case "CRD with its object":
		k.Commits[1] = append(k.Commits[1], k.gadget(), k.gadgetDefinition("size"))
		return
	case "object moves to another Kustomization":
		k.addApart("first/all.yaml", installers.ConfigMap("first"))
		k.Add(installers.ConfigMap("moving"))
		k.apart[installers.Pick(k.Scenario, 0, 1)]["moving"] = "first/all.yaml"
	case "child Kustomization dropped":
		k.addChild()
		return
	case "paused":
		k.Commits[1].Find("Deployment", "web").Set("spec.paused", "true")
		return
	default:
		return
	}
	k.addResource(first)
	k.set("dependsOn", "[{name: first}]")
}

// addChild has the first commit deliver a Kustomization, whose objects may go with it.
func (k *kustomized) addChild() {
	child := k.kustomization("child")
	policy := installers.Pick(k.Scenario, "MirrorPrune", "Orphan", "Delete")
	// Race: the child may see its emptied folder before its parent deletes it. Then prune decides, so it must agree with the policy.
	child.Set("spec.deletionPolicy", "%s", policy).Set("spec.prune", "%t", k.Chance(2) && policy != "Orphan" || policy == "Delete")
	k.Commits[0] = append(k.Commits[0], child, installers.ConfigMap("nested"))
	k.apart[0]["nested"], k.more["child/README"] = "child/all.yaml", ""
	k.main(0).Set("spec.wait", "true")
}

func (k *kustomized) addSecrets() {
	const encrypted = `"ENC[AES256_GCM,data:bWFkZS11cA==,iv:aXY=,tag:dGFn,type:str]"`
	secret := installers.Parse(`{apiVersion: v1, kind: Secret, metadata: {name: token}}`)
	switch story := k.story(6, "encrypted data", "encrypted stringData", "key dropped from stringData", "missing decryption key"); story {
	case "encrypted data", "encrypted stringData":
		secret.Set(story[len("encrypted "):], "{token: %s}", encrypted).Set("sops", "{mac: %s}", encrypted)
		k.Commits[1] = append(k.Commits[1], secret)
	case "key dropped from stringData":
		k.Commits[0] = append(k.Commits[0], secret.Copy().Set("stringData", "{kept: made-up, dropped: made-up}"))
		k.Commits[1] = append(k.Commits[1], secret.Set("stringData", "{kept: made-up}"))
	case "missing decryption key":
		k.main(1).Set("spec.decryption", "{provider: sops, secretRef: {name: absent}}")
	}
}

func (a *fluxApplication) gadget() installers.Object {
	return installers.Parse(`{apiVersion: %s.example.com/v1, kind: Gadget, metadata: {name: one}, spec: {size: 1}}`, a.Name)
}

// gadgetDefinition knows some numbers in a Gadget's spec.
func (a *fluxApplication) gadgetDefinition(fields ...string) installers.Object {
	definition := installers.Parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: gadgets.%s.example.com}, spec: {group: %[1]s.example.com, scope: Namespaced, names: {kind: Gadget,
			plural: gadgets},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object,
			properties: {spec: {type: object}}}}}]}}`, a.Name)
	for _, field := range fields {
		definition.Set("spec.versions.0.schema.openAPIV3Schema.properties.spec.properties."+field, "{type: integer}")
	}
	return definition
}
