package rules

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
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

// secretNames are the paths at which those name the Secret.
var secretNames = []string{
	"metadata.name", "spec.secretName", "spec.secretObjects.#.secretName",
	"spec.target.name", "spec.destination.name", "spec.template.metadata.name",
}

// MakerReads are what Excuse reads, besides the kind of the missing object.
func MakerReads() []Read {
	var fields []string
	for _, path := range secretNames {
		fields = append(fields, "."+strings.ReplaceAll(path, ".#", ""))
	}
	reads := AccessReads()
	for _, kind := range secretSources {
		reads = append(reads, Read{Kind: kind, Fields: fields, As: redact.Names, IfUnread: NoGap})
	}
	return reads
}

// AddUnlessMade reports a ConfigMap or Secret that an object waits for, with some keys, unless something will create or fill it.
func (v *View) AddUnlessMade(found finding.Finding, missing, waiting cluster.ID, _ ...string) {
	v.Add(v.excuse(found, missing, waiting))
}

func (v *View) excuse(found finding.Finding, missing, waiting cluster.ID) finding.Finding {
	search := makerSearch{
		view: v, missing: missing, exists: v.Get(missing.GroupKind, missing.Namespace, missing.Name) != nil,
		mention: regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(missing.Name) + `($|[^\w.-])`),
	}
	switch maker, evidence := search.find(waiting); {
	case evidence == namesIt:
		found.Severity, found.Advice = finding.Info, "Nothing, unless "+maker+" fails."
		found.Message += "; " + maker + " is expected to provide it"
		// Whether it is there already does not matter.
		v.result.Gaps = slices.DeleteFunc(v.result.Gaps, func(gap finding.Gap) bool { return gap.Subject == missing.Object() })
	case evidence == mayMakeIt:
		found.Severity, found.Advice = finding.Warning, "Create it, unless "+maker+" does."
		found.Message += "; " + maker + " may provide it"
	case found.IsError() && !search.exists && v.input.Has(missing):
		found.Message += " when it is needed: the input's own is refused, comes in a later step, or is a hook that is deleted"
	}
	return found
}

// evidence is how sure it is that something makes the missing object.
type evidence int

const (
	noEvidence evidence = iota
	mayMakeIt
	namesIt
)

type makerSearch struct {
	view    *View
	missing cluster.ID
	// exists is set if only a key is missing.
	exists  bool
	mention *regexp.Regexp
	// authorizer is nil until it is needed.
	authorizer *access.Authorizer
}

// find returns the first maker of those with the best evidence. The pods that wait for the object cannot make it,
// and nor can anything that the installer sends only after they finish.
func (s *makerSearch) find(waiting cluster.ID) (maker string, best evidence) {
	lastStep := -1
	for _, sent := range s.view.input.Objects() {
		if lastStep >= 0 && sent.Step > lastStep || best == namesIt {
			break
		}
		if sent.ID == waiting && sent.IsHook {
			lastStep = sent.Step
		} else if sent.ID != waiting {
			if found := s.evidenceOf(sent.Origin); found > best {
				maker, best = sent.Name().String(), found
			}
		}
	}
	if best == namesIt || s.missing.GroupKind != cluster.KindFor[corev1.Secret]() {
		return maker, best
	}
	for _, kind := range secretSources {
		sources, _ := s.view.List(kind, s.missing.Namespace)
		for _, source := range sources {
			document, _ := json.Marshal(source) // It was decoded from JSON.
			if s.mention.MatchString(gjson.GetBytes(document, "["+strings.Join(secretNames, ",")+"]").Raw) {
				return cluster.IDOf(source).String(), namesIt
			}
		}
	}
	return maker, best
}

func (s *makerSearch) evidenceOf(object Origin) evidence {
	id := object.ID
	switch {
	case id == s.missing && !fillers.MatchString(gjson.GetBytes(object.Written.JSON, "metadata.[annotations,labels]").Raw):
	case object.PodSpec().Exists():
		return s.evidenceOfPods(object)
	case onlyReads(id.GroupKind):
	case s.isRequestedBy(object):
		return namesIt
	case !kube.IsBuiltInGroup(id.Group) && id.Namespace == s.missing.Namespace && strings.HasPrefix(s.missing.Name, id.Name+"-"):
		return mayMakeIt // Operators name what they make after the custom resource.
	}
	return noEvidence
}

// evidenceOfPods takes a right that the input grants to the pods' own account as a sign of what they are for.
// A right that they just happen to have counts only beside the object's name in their commands.
func (s *makerSearch) evidenceOfPods(workload Origin) evidence {
	if s.authorizer == nil {
		s.authorizer = s.view.Authorizer()
	}
	spec, namespace := workload.PodSpec(), workload.ID.Namespace
	account := cmp.Or(spec.Get("serviceAccountName").Str, spec.Get("serviceAccount").Str, "default")
	planned := *s.authorizer
	planned.OnlyPlannedBindings, planned.Unread = true, ""
	granted := s.mayWrite(&planned, &user.DefaultInfo{Name: serviceaccount.MakeUsername(namespace, account)})
	switch named := s.mention.MatchString(workload.Commands()); {
	case granted && named:
		return namesIt
	case granted || named && planned.Unread != "":
		return mayMakeIt
	case !named || !s.mayWrite(s.authorizer, access.ServiceAccount(namespace, account)):
		return noEvidence
	case !Finishes(workload.ID) && s.mayWrite(s.authorizer, access.ServiceAccount(namespace, "")):
		return noEvidence // Every account has the right, and a server that names a Secret is most likely its reader.
	}
	return namesIt
}

func (s *makerSearch) mayWrite(authorizer *access.Authorizer, who user.Info) bool {
	request := access.Request{User: who, Resource: strings.ToLower(s.missing.Kind) + "s", Namespace: s.missing.Namespace}
	may := func(verb, name string) bool {
		request.Verb, request.Name = verb, name
		return authorizer.Allows(s.view.ctx, request)
	}
	name := s.missing.Name
	if s.exists {
		return may("update", name) || may("patch", name)
	}
	// Only server-side apply gives the name of what it creates.
	return may("create", "") || may("create", name) && may("patch", name)
}

// fillers are words in the annotations with which a controller is asked to fill a ConfigMap or Secret.
var fillers = regexp.MustCompile(`"[^"]*(inject|replicat|reflect|generat)[^"]*":`)

var readingGroups = []string{
	"autoscaling.k8s.io", "keda.sh", "cilium.io", "traefik.io", "networking.istio.io", "security.istio.io", "route.openshift.io",
	"monitoring.googleapis.com",
}

// onlyReads reports the custom kinds that charts often ship and that make no ConfigMap or Secret, whatever they name.
func onlyReads(kind schema.GroupKind) bool {
	switch kind.Group {
	case "monitoring.coreos.com":
		return !slices.Contains([]string{"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"}, kind.Kind)
	case "gateway.networking.k8s.io":
		return kind.Kind != "Gateway"
	}
	return slices.Contains(readingGroups, kind.Group) || strings.HasSuffix(kind.Group, ".gatekeeper.sh")
}

// isRequestedBy reports whether an object asks a controller for the missing one.
func (s *makerSearch) isRequestedBy(object Origin) bool {
	text := func(path string) string { return gjson.GetBytes(object.Written.JSON, path).Raw }
	switch id := object.ID; {
	case id == s.missing:
		return true
	case id.Namespace != "" && id.Namespace != s.missing.Namespace:
		return false
	case !kube.IsBuiltInGroup(id.Group):
		return s.mention.MatchString(text("[metadata.name,spec]"))
	case id.Kind == "Ingress":
		return strings.Contains(text("metadata.annotations"), "cert-manager.io/") && s.mention.MatchString(text("spec.tls"))
	}
	return object.Written.Annotation("service.beta.openshift.io/serving-cert-secret-name") == s.missing.Name
}
