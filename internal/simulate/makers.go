package simulate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// secretSources are custom kinds that a cluster may hold already, and that exist to make Secrets.
var secretSources = []schema.GroupKind{
	{Group: "cert-manager.io", Kind: "Certificate"},
	{Group: "external-secrets.io", Kind: "ExternalSecret"},
	{Group: "bitnami.com", Kind: "SealedSecret"},
	{Group: "secrets-store.csi.x-k8s.io", Kind: "SecretProviderClass"},
	{Group: "secrets.hashicorp.com", Kind: "VaultStaticSecret"},
	{Group: "secrets.hashicorp.com", Kind: "VaultDynamicSecret"},
}

// onlyReads reports the custom kinds that charts often ship and that make no ConfigMap or Secret, whatever they name.
func onlyReads(kind schema.GroupKind) bool {
	switch kind.Group {
	case "monitoring.coreos.com":
		return !slices.Contains([]string{"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"}, kind.Kind)
	case "autoscaling.k8s.io", "keda.sh", "cilium.io", "traefik.io", "networking.istio.io", "security.istio.io", "route.openshift.io", "monitoring.googleapis.com":
		return true
	default:
		return strings.HasSuffix(kind.Group, ".gatekeeper.sh") || kind.Group == "gateway.networking.k8s.io" && kind.Kind != "Gateway"
	}
}

// makerOf returns something that may yet create or fill a ConfigMap or Secret, and whether it names that object.
// The pods that wait for the object cannot make it, and nor can anything that the installer sends only after they finish.
func (s *simulation) makerOf(missing, waiting identity) (maker string, namesIt bool) {
	mention := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(missing.name) + `($|[^\w.-])`)
	for _, step := range s.plan.Steps {
		holdsBack := false
		for _, written := range step.Objects {
			id := s.identify(written, step.Namespace)
			holdsBack = holdsBack || id == waiting && step.Hook != ""
			name := origin{written, id}.object().String()
			switch pod := podSpecOf(written, id); {
			case id == waiting || id == missing && !hasGenerator(written):
			case pod.Exists() && s.mayWrite(id.namespace, cmp.Or(pod.Get("serviceAccountName").Str, pod.Get("serviceAccount").Str, "default"), missing):
				if mention.MatchString(commandsOf(pod)) {
					return name, true
				}
				maker = cmp.Or(maker, name)
			case onlyReads(id.kind):
			case !pod.Exists() && promises(written, id, missing, mention):
				return name, true
			case !kube.IsBuiltInGroup(id.kind.Group) && id.namespace == missing.namespace && strings.HasPrefix(missing.name, id.name+"-"):
				// Operators name what they make after the custom resource.
				maker = cmp.Or(maker, name)
			}
		}
		if holdsBack {
			break
		}
	}
	for _, kind := range secretSources {
		for _, object := range s.cluster.List(kind, missing.namespace) {
			content, err := kube.ToUnstructured(object)
			if err != nil {
				continue
			}
			if data, err := content.MarshalJSON(); err == nil && missing.kind == secretKind && mention.Match(data) {
				return finding.Object{Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}.String(), true
			}
		}
	}
	return maker, false
}

// commandsOf returns the text of what a pod's containers are told to do.
func commandsOf(podSpec gjson.Result) string {
	return podSpec.Get(`[containers.#.[command,args,env.#.value],initContainers.#.[command,args,env.#.value]]`).Raw
}

// deletingHook returns a hook that runs before an object is sent, and whose command speaks of deleting one of its kind.
func (s *simulation) deletingHook(sent *manifest.Object, target identity) string {
	for _, step := range s.plan.Steps {
		if slices.Contains(step.Objects, sent) {
			break
		}
		for _, written := range step.Objects {
			id := s.identify(written, step.Namespace)
			commands := strings.ToLower(commandsOf(podSpecOf(written, id)))
			if step.Hook != "" && strings.Contains(commands, "delete") && strings.Contains(commands, strings.ToLower(target.kind.Kind)) {
				return origin{written, id}.object().String()
			}
		}
	}
	return ""
}

func podSpecOf(written *manifest.Object, id identity) gjson.Result {
	if !makesPods(id) {
		return gjson.Result{}
	}
	return gjson.GetBytes(written.JSON, kube.InTemplate(id.kind.Kind, "spec"))
}

// fillers are words in the annotations with which a controller is asked to fill a ConfigMap or Secret.
var fillers = regexp.MustCompile(`"[^"]*(inject|replicat|reflect|generat)[^"]*":`)

func hasGenerator(written *manifest.Object) bool {
	return fillers.MatchString(gjson.GetBytes(written.JSON, "metadata.[annotations,labels]").Raw)
}

// promises reports whether an object asks a controller for the missing one.
func promises(written *manifest.Object, id, missing identity, mention *regexp.Regexp) bool {
	switch {
	case id == missing:
		return true
	case id.namespace != "" && id.namespace != missing.namespace:
		return false
	case !kube.IsBuiltInGroup(id.kind.Group):
		return mention.MatchString(gjson.GetBytes(written.JSON, "[metadata.name,spec]").Raw)
	case id.kind.Kind == "Ingress":
		return strings.Contains(gjson.GetBytes(written.JSON, "metadata.annotations").Raw, "cert-manager.io/") && mention.MatchString(gjson.GetBytes(written.JSON, "spec.tls").Raw)
	default:
		return written.Annotation("service.beta.openshift.io/serving-cert-secret-name") == missing.name
	}
}
