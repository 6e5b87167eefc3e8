package installers_test

import (
	"fmt"

	"github.com/willrun/willrun/internal/testenv/installers"
)

// released is a scenario's repository for a HelmRelease.
type released struct {
	*fluxApplication
	// text is a further template of the second commit, for what no object can say.
	text string
	crds [2]installers.Objects
}

func (a *fluxApplication) asHelmRelease(account string) {
	r := &released{fluxApplication: a}
	a.addResource(installers.Parse(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: main},
		spec: {interval: 10h, timeout: %s, chart: {spec: {sourceRef: %s}}}}`, fluxTimeout, a.sourceRef()))
	a.files = r.repository
	for commit := range a.resources {
		a.main(commit).Set("spec.chart.spec.chart", "./apps/chart%d", commit)
	}
	if account != "" {
		a.set("serviceAccountName", "%s", account)
	}
	if !a.Has("wait", 3) {
		a.setActions("disableWait", "true")
	}
	switch a.story(2, "client-side", "client-side, then server-side", "server-side, then client-side", "client-side with force", "force") {
	case "client-side":
		a.set("install.serverSideApply", "false")
	case "client-side, then server-side":
		a.set("install.serverSideApply", "false")
		a.set("upgrade.serverSideApply", "enabled")
	case "server-side, then client-side":
		a.set("upgrade.serverSideApply", "disabled")
	case "client-side with force":
		a.set("install.serverSideApply", "false")
		a.set("upgrade.force", "true")
	case "force":
		a.set("upgrade.force", "true")
	}
	if a.Has("takes no ownership", 5) {
		a.setActions("disableTakeOwnership", "true")
	}
	r.choosePlace()
	r.addHooks()
	r.addPostRendering()
	r.addValues()
	r.addCRDs()
}

func (a *fluxApplication) setActions(field, value string) {
	a.set("install."+field, "%s", value)
	a.set("upgrade."+field, "%s", value)
}

// repository has the first commit's chart in the second too, so that the HelmChart stays ready until it is changed.
func (r *released) repository(last int) map[string]string {
	files := map[string]string{}
	for commit := range last + 1 {
		chart := fmt.Sprintf("chart%d/", commit)
		files[chart+"Chart.yaml"] = fmt.Sprintf("{apiVersion: v2, name: app, version: 1.0.%d}", commit)
		files[chart+"templates/all.yaml"] = r.Commits[commit].YAML()
		if len(r.crds[commit]) > 0 {
			files[chart+"crds/all.yaml"] = r.crds[commit].YAML()
		}
	}
	files["chart1/templates/more.yaml"] = r.text
	return files
}

func (r *released) choosePlace() {
	switch r.story(5, "storage namespace", "missing storage namespace", "target namespace", "new release name", "unused claim") {
	case "storage namespace":
		r.Setup = append(r.Setup, installers.Parse(`{apiVersion: v1, kind: Namespace, metadata: {name: records-of-%s}}`, r.Name))
		r.set("storageNamespace", "records-of-%s", r.Name)
	case "missing storage namespace":
		r.set("storageNamespace", "absent-%s", r.Name)
	case "target namespace":
		r.set("targetNamespace", "%s", r.Name)
		r.set("install.createNamespace", "%t", r.Chance(2))
	case "new release name":
		r.main(1).Set("spec.releaseName", "renamed")
	case "unused claim":
		r.Commits[1] = append(r.Commits[1], installers.Claim("waiting", installers.WaitingClass))
	}
}

func (r *released) addHooks() {
	hook := installers.Job("hook").Annotate("helm.sh/hook",
		installers.Pick(r.Scenario, "pre-install,pre-upgrade", "post-install,post-upgrade"))
	switch r.story(3, "hook", "hook with a generated name", "hook with the name of an object", "test", "test without its account") {
	case "hook":
		r.Add(hook)
	case "hook with a generated name":
		r.Add(hook.Set("metadata.name", "null").Set("metadata.generateName", "hook-"))
	case "hook with the name of an object":
		r.Add(installers.ConfigMap("settings").Annotate("helm.sh/hook", "pre-delete"))
	case "test", "test without its account":
		account := map[bool]string{true: "default", false: "absent"}[r.Traits[len(r.Traits)-1] == "test"]
		r.Add(installers.Parse(`{apiVersion: v1, kind: Pod, metadata: {name: probe, annotations: {helm.sh/hook: test,
			helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'}},
			spec: {restartPolicy: Never, serviceAccountName: %s, containers: [{name: probe, image: 'example.com/probe:1'}]}}`, account))
		r.set("test", "{enable: %t}", !r.Chance(3))
		return
	default:
		return
	}
	if strategy := r.story(2, "nohooks", "separate", "combined"); strategy != "" {
		r.set("postRenderStrategy", "%s", strategy)
	}
	if r.Has("hooks disabled", 6) {
		r.setActions("disableHooks", "true")
	}
}

func (r *released) addPostRendering() {
	const more = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: more\ndata:\n"
	switch r.story(3, "post-rendered image", "post-rendered patch", "patch without an object", "repeated key", "yes for a string",
		"object twice") {
	case "post-rendered image":
		r.set("postRenderers", "[{kustomize: {images: [{name: example.com/web, newTag: patched}]}}]")
	case "post-rendered patch":
		r.set("postRenderers", `[{kustomize: {patches: [{target: {kind: Deployment},
			patch: '[{"op": "add", "path": "/spec/replicas", "value": 4}]'}]}}]`)
	case "patch without an object":
		const patch = "{apiVersion: v1, kind: Secret, metadata: {name: absent}}"
		r.main(1).Set("spec.postRenderers", "[{kustomize: {patches: [{patch: %q}]}}]", patch)
	case "repeated key":
		r.text = more + "  a: one\n  a: two\n"
	case "yes for a string":
		r.text = more + "  a: yes\n"
	case "object twice":
		r.text = more + "  a: one\n---\n" + more + "  a: two\n"
	}
}

// addValues has the values name the keys of a ConfigMap, which are compared on a snapshot too.
func (r *released) addValues() {
	if !r.Has("values from several places", 3) {
		return
	}
	r.Add(installers.ConfigMap("values").Set("data", "{'k{{ .Values.top }}-{{ .Values.deep.set }}-{{ .Values.deep.kept }}': a}"))
	r.addResource(installers.ConfigMap("sources").Set("data",
		"{values.yaml: '{top: file, deep: {set: file, kept: file}}', flat: '{top: flat}', word: path}"))
	r.set("values", "%s", installers.Pick(r.Scenario, "{top: inline, deep: {set: inline, kept: inline}}", "{deep: {kept: inline}}"))
	for range installers.Pick(r.Scenario, 2, 3, 4) {
		r.set("valuesFrom.+", "{kind: ConfigMap, name: sources, %s}", installers.Pick(r.Scenario,
			"valuesKey: values.yaml", "valuesKey: flat", "valuesKey: word, targetPath: top", "valuesKey: word, targetPath: deep.set"))
	}
	r.set("valuesFrom.+", "{kind: ConfigMap, name: absent, optional: %t}", !r.Chance(6))
}

// addCRDs ships a CRD that gains the field which the second commit uses.
func (r *released) addCRDs() {
	policy := r.story(4, "CRDs by default", "Create", "CreateReplace", "Skip", "skipCRDs")
	if policy == "" {
		return
	}
	r.crds = [2]installers.Objects{{r.gadgetDefinition("weight")}, {r.gadgetDefinition("weight", "size")}}
	r.Commits[1] = append(r.Commits[1], r.gadget())
	switch policy {
	case "CRDs by default":
	case "skipCRDs":
		r.set("install.skipCRDs", "true")
		r.Commits[0] = append(r.Commits[0], r.gadget().Set("spec", "{weight: 1}"))
	default:
		r.set(installers.Pick(r.Scenario, "install", "upgrade")+".crds", "%s", policy)
	}
	if r.Has("another kind in the crds folder", 3) {
		r.crds[1] = append(r.crds[1], installers.ConfigMap("among-crds"))
	}
}
