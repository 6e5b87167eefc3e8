package plantest

import (
	"fmt"
	"strings"
)

func ConfigMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

// EchoChart is a chart in the folder echo whose one ConfigMap, named after the release, shows what Helm was given.
const EchoChart = `
-- echo/Chart.yaml --
apiVersion: v2
name: echo
version: 1.0.0
-- echo/values.yaml --
colour: grey
-- echo/templates/echo.yaml --
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
  namespace: {{ .Release.Namespace }}
  upgrade: {{ quote .Release.IsUpgrade }}
  kubernetes: {{ .Capabilities.KubeVersion.Version }}
  widgets: {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" | quote }}
  seen: {{ lookup "v1" "ConfigMap" "default" "seen" | dig "data" "word" "nothing" }}
`

const WidgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true}]
`

const (
	ConfigURL = "https://git.example.com/team/config.git"
	ChartsURL = "https://charts.example.com"
	// FromConfig and FromCharts start a source. A line that is added to either is line 11 of ApplicationText.
	FromConfig = "source:\n  repoURL: " + ConfigURL + "\n  targetRevision: main\n  path: "
	FromCharts = "source:\n  repoURL: " + ChartsURL + "\n  targetRevision: 1.x\n  chart: echo\n"
)

func Indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
}

// ApplicationText has the rest of its spec from line 7.
func ApplicationText(name, spec string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name + ", namespace: argocd}\nspec:\n" +
		"  project: default\n  destination: {server: 'https://kubernetes.default.svc', namespace: shop}\n" + Indented(spec)
}

func ApplicationFile(spec string) string { return "-- app.yaml --\n" + ApplicationText("demo", spec) }

func Annotated(kind, name, annotations string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %s, annotations: {%s}}}\n", kind, name, annotations)
}

const WebDeployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  template:
    spec:
      containers:
        - name: web
          image: registry.example.com:5000/web:1
`

// ApplicationSet makes an Application of the echo chart with the name and the colour. Its generators start on line 6.
func ApplicationSet(generators, name, colour, more string) string {
	return "-- set.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set, namespace: argocd}\nspec:\n" +
		"  generators:\n" +
		Indented(generators) + `  template:
    metadata: {name: '` + name + `'}
    spec:
      destination: {name: in-cluster, namespace: shop}
      source:
        repoURL: ` + ConfigURL + `
        path: echo
        helm: {parameters: [{name: colour, value: '=` + colour + `'}]}
` + Indented(more)
}

func FluxObject(group, kind, name, spec string) string {
	return "---\napiVersion: " + group + ".fluxcd.io/v1\nkind: " + kind + "\nmetadata: {name: " + name +
		", namespace: flux-system}\nspec:\n" + Indented(spec)
}

// FluxKustomization has its path on line 7.
func FluxKustomization(name, path, more string) string {
	return FluxObject("kustomize.toolkit", "Kustomization", name,
		"sourceRef: {kind: GitRepository, name: flux-system}\npath: "+path+"\n"+more)
}

// HelmRelease has the rest of its spec from line 7.
func HelmRelease(name, more string) string {
	return FluxObject("helm.toolkit", "HelmRelease", name,
		"chart: {spec: {chart: echo, sourceRef: {kind: HelmRepository, name: charts}}}\n"+more) +
		FluxObject("source.toolkit", "HelmRepository", "charts", "url: "+ChartsURL)
}

func InShop(name string) string { return ConfigMap(name) + "  namespace: shop\n" }

var HookedChart = EchoChart + "-- echo/crds/widget.yaml --\n" + WidgetCRD +
	HookFile("Pod", "a", `helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: "before-hook-creation, hook-succeeded"`) +
	HookFile("ServiceAccount", "b", `helm.sh/hook: pre-install`) +
	HookFile("Pod", "z", `helm.sh/hook: pre-install, helm.sh/hook-weight: "-5", helm.sh/hook-delete-policy: hook-succeeded`) +
	HookFile("Pod", "after", `helm.sh/hook: post-install, helm.sh/hook-delete-policy: hook-failed`) +
	HookFile("Pod", "migrate", `helm.sh/hook: post-upgrade`) +
	HookFile("Pod", "never", `helm.sh/hook: "test,pre-delete,pre-rollback"`) +
	HookFile("Service", "web", "") + HookFile("ServiceAccount", "web", "")

func HookFile(kind, name, annotations string) string {
	return fmt.Sprintf("-- echo/templates/%s-%s.yaml --\napiVersion: v1\nkind: %[1]s\nmetadata:\n  name: %[2]s\n  annotations: {%s}\n",
		kind, name, annotations)
}
