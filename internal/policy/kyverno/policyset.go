package kyverno

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/tidwall/gjson"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// policySet is a cluster's policies, exceptions and settings at one moment.
type policySet struct {
	policies []*heldPolicy
	// settings is nil if there is no policy.
	settings   *settings
	conditions map[*heldPolicy]conditions
	exceptions map[*heldPolicy][]*exception
	// unlisted says, for the classic kinds and for the others, why there may be more exceptions.
	unlisted map[bool]string
	digest   [sha256.Size]byte
	// configMaps are those that policies read, as NAMESPACE/NAME.
	configMaps []string
}

type exception struct {
	*document
	needs
	// ignored says why Kyverno does not read it, or is "".
	ignored string
}

// readPolicySet takes from the earlier set, which may be nil, the policies that have not changed.
func readPolicySet(c *cluster.Cluster, earlier *policySet) *policySet {
	b := &policySet{conditions: map[*heldPolicy]conditions{}, exceptions: map[*heldPolicy][]*exception{}, unlisted: map[bool]string{}}
	if !HasPolicies(c) {
		return b
	}
	b.settings = readSettings(c)
	around := policyContext{
		ownRegistry: cmp.Or(b.settings.data["defaultRegistry"], "docker.io") != "docker.io",
		configMap: func(namespace, name string) *corev1.ConfigMap {
			b.configMaps = append(b.configMaps, namespace+"/"+name)
			return cluster.Get[corev1.ConfigMap](c, namespace, name)
		},
	}
	unchanged := map[kube.Object]*heldPolicy{}
	if earlier != nil {
		for _, p := range earlier.policies {
			unchanged[p.source] = p
		}
		b.configMaps = slices.Clone(earlier.configMaps)
	}
	for _, kind := range policyKinds {
		for _, source := range c.List(kind, "") {
			p := unchanged[source]
			if p == nil {
				p = newPolicy(source, around)
			}
			b.policies, b.conditions[p] = append(b.policies, p), compileConditions(p.conditions)
		}
	}
	for _, classic := range []bool{true, false} {
		if slices.ContainsFunc(b.policies, func(p *heldPolicy) bool { return p.classic == classic }) {
			b.readExceptions(c, classic, around)
		}
	}
	return b
}

func exceptionsKind(classic bool) schema.GroupKind {
	if classic {
		return schema.GroupKind{Group: classicGroup, Kind: exceptionKind}
	}
	return schema.GroupKind{Group: celGroup, Kind: exceptionKind}
}

func (b *policySet) readExceptions(c *cluster.Cluster, classic bool, around policyContext) {
	kind := exceptionsKind(classic)
	for _, source := range c.List(kind, "") {
		content, err := kube.ToUnstructured(source)
		if err != nil {
			continue
		}
		spec, _ := content.Object["spec"].(map[string]any)
		written := gjson.ParseBytes(encode(spec))
		e := &exception{
			document: newDocument(source, documentID{classic, namespaceOf(source) + "/" + source.GetName()}, nil, spec),
			ignored:  b.settings.refusesException(classic, namespaceOf(source)),
		}
		if e.needs = celNeeds(written); classic {
			e.needs = classicNeeds(written, around)
		}
		b.digest = sha256.Sum256(slices.Concat(b.digest[:], e.digest[:], []byte(e.ignored)))
		for _, p := range b.policies {
			names := func(reference gjson.Result) bool {
				if classic {
					return reference.Get("policyName").Str == p.key()
				}
				return reference.Get("kind").Str == p.name.Kind && reference.Get("name").Str == p.name.Name
			}
			references := slices.Concat(written.Get("exceptions").Array(), written.Get("policyRefs").Array())
			if p.classic == classic && slices.ContainsFunc(references, names) {
				b.exceptions[p] = append(b.exceptions[p], e)
			}
		}
	}
	// A dump with no exception most likely comes from a cluster with none.
	if c.Fetches() && b.settings.refusesException(classic, b.settings.exceptionNamespace) == "" {
		b.unlisted[classic] = c.Unlisted(kind, "")
	}
}

// standsIn reports whether the admission policy that Kyverno has generated from a policy is there to act for it.
func standsIn(c *cluster.Cluster, p *heldPolicy) bool {
	if !p.generated {
		return false
	}
	kind, prefix := "ValidatingAdmissionPolicy", "vpol-"
	if p.classic {
		prefix = "cpol-"
	} else if p.name.Kind == "MutatingPolicy" {
		kind, prefix = "MutatingAdmissionPolicy", "mpol-"
	}
	return c.Get(schema.GroupKind{Group: registrationv1.GroupName, Kind: kind}, "", prefix+p.name.Name) != nil
}
