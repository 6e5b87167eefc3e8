package wiring

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// product is an object that a profile says will be made.
type product struct {
	*profile.Maker
	operator func() *profile.Operator
	// name may have a *.
	name string
	// by is what it is made from, and source that object. Both are empty for what the add-on makes by itself.
	by     cluster.ID
	source kube.Object
}

type products struct {
	all    []product
	byName map[string][]product
	// patterns are those whose name has a *.
	patterns []product
}

// madeIn returns what the profiles say will be made of a kind in a namespace. The namespace "" means any.
func (g *Graph) madeIn(kind schema.GroupKind, namespace string) *products {
	type productsKey listKey
	return memo(g, productsKey{kind, namespace}, func() *products {
		made := &products{byName: map[string][]product{}}
		for _, making := range g.profiles.Making() {
			for i, maker := range making.Makes {
				if maker.MadeKind == kind {
					made.all = append(made.all, g.productsOf(making.Operator, &making.Makes[i], namespace)...)
				}
			}
		}
		for _, p := range made.all {
			if made.byName[p.name] = append(made.byName[p.name], p); strings.Contains(p.name, "*") {
				made.patterns = append(made.patterns, p)
			}
		}
		return made
	})
}

func (g *Graph) productsOf(operator func() *profile.Operator, maker *profile.Maker, namespace string) (made []product) {
	if namespace != "" && !slices.Contains([]string{"", "*", namespace}, maker.Namespace) {
		return nil
	}
	if maker.From == nil {
		for _, name := range maker.Name {
			made = append(made, product{Maker: maker, operator: operator, name: name})
		}
	}
	for _, kind := range maker.FromKinds {
		from := namespace
		if _, namespaced := g.scope(kind); !namespaced || maker.Namespace != "" {
			from = ""
		}
		for _, source := range g.list(kind, from) {
			content := contentOf(source)
			// What an older snapshot hides is no reason to deny a maker.
			if applies, decided := maker.Applies(content); decided && !applies ||
				maker.In != nil && namespace != "" && !g.reaches(reachOf(maker.In, content, ""), namespace) {
				continue
			}
			for _, pattern := range maker.Name {
				for _, name := range profile.Pattern(pattern).Fill(content) {
					made = append(made, product{maker, operator, name, cluster.IDOf(source), source})
				}
			}
		}
	}
	return made
}

// isActive leaves out what an add-on would make by itself if it ran there, and rules for other versions.
func (g *Graph) isActive(p product, namespace string) bool {
	runsThere := func(i instance) bool { return p.Namespace != "" || namespace == "" || i.Object.Namespace == namespace }
	return (p.source != nil || slices.ContainsFunc(g.instances(p.operator()), runsThere)) && g.isFor(p.operator(), &p.Fact)
}

func (g *Graph) declaredMakers(id cluster.ID, exists bool) []product {
	made := g.madeIn(id.GroupKind, id.Namespace)
	return slices.DeleteFunc(slices.Concat(made.byName[id.Name], made.patterns), func(p product) bool {
		matched, _ := path.Match(p.name, id.Name)
		return !matched || p.Fills && !exists || !g.isActive(p, id.Namespace)
	})
}

func (g *Graph) isMadeWith(kind schema.GroupKind, namespace string, selector labels.Selector) bool {
	return slices.ContainsFunc(g.madeIn(kind, namespace).all, func(p product) bool {
		return p.Labels != nil && selector.Matches(labels.Set(p.Labels)) && g.isActive(p, namespace)
	})
}

// Maker is something that a profile says makes an object.
type Maker struct {
	// By is the resource that asks for the object, and is empty for what an add-on makes by itself.
	By cluster.ID
	// Name is that of the resource, or else of the add-on.
	Name string
	// Fault says why it will not be made, or may not. It is "" for a sound maker, and else starts with the maker's name.
	Fault   string
	Certain bool
}

// Makers returns what the profiles say makes an object, or fills one that exists. Its data should have the keys.
func (g *Graph) Makers(id cluster.ID, exists bool, keys []string) (makers []Maker) {
	for _, p := range g.declaredMakers(id, exists) {
		// An installed one has had its turn.
		if exists && !g.Brings(p.by) && p.source != nil && !g.Brings(id) {
			continue
		}
		maker := Maker{By: p.by, Name: p.operator().Name}
		if p.source != nil {
			maker.Name = p.by.String()
			maker.Fault, maker.Certain = g.faultOfMaker(p, keys)
		}
		makers = append(makers, maker)
	}
	return makers
}

func (g *Graph) faultOfMaker(p product, keys []string) (fault string, certain bool) {
	content := contentOf(p.source)
	if more, _ := p.MoreKeysIf.Met(content); g.Brings(p.by) && p.Keys != nil && more == 0 {
		var made []string
		for _, pattern := range p.Keys {
			made = append(made, profile.Pattern(pattern).Fill(content)...)
		}
		if i := slices.IndexFunc(keys, func(key string) bool { return !slices.Contains(made, key) }); i >= 0 && len(made) > 0 {
			return fmt.Sprintf("%s makes it without the key %s; its keys are: %s", p.by, keys[i], prose.Few(made, 6)), true
		}
	}
	if p.IfUsed && !g.isUsed(p) {
		return p.by.String() + " makes it only once a pod uses that " + p.by.Kind + ", and none does", false
	}
	type faultKey cluster.ID
	found := memo(g, faultKey(p.by), func() *finding.Finding {
		c := g.newChecker(p.source)
		c.controller()
		naming := slices.DeleteFunc(slices.Clone(g.rulesFrom(p.by.GroupKind)), func(r rule) bool { return r.Names == nil })
		c.follow(naming, part{content: content})
		if i := slices.IndexFunc(c.Findings, finding.Finding.IsError); i >= 0 {
			return &c.Findings[i]
		} else if len(c.Findings) > 0 {
			return &c.Findings[0]
		}
		return nil
	})
	if found != nil {
		return fmt.Sprintf("%s should make it, but %s", p.by, found.Message), found.IsError()
	}
	if g.saysUnready(p.source) {
		return p.by.String() + " should make it, but is not ready", false
	}
	return "", false
}

// ComesTooLate reports whether the installer sends a maker only after it has waited for the pods of a workload.
func (g *Graph) ComesTooLate(maker, waiting cluster.ID) bool {
	pods := g.sent[waiting]
	if !g.Brings(waiting) || g.firstStep[maker] <= pods.Step || waiting.Kind == "CronJob" || kube.TemplateOf(g.fromInput(waiting)) == nil {
		return false
	}
	finishes := waiting.Kind == "Job" || waiting.Kind == "Pod"
	return pods.IsHook && finishes || pods.IsAwaited && pods.Application == g.sent[maker].Application
}

// isUsed reports whether a pod names a product's source, or may do so unseen.
func (g *Graph) isUsed(p product) bool {
	type usedKey struct {
		*profile.Operator
		listKey
	}
	used := memo(g, usedKey{p.operator(), listKey{p.by.GroupKind, p.by.Namespace}}, func() map[string]bool {
		used := map[string]bool{}
		for _, item := range g.shelf(podKind, p.by.Namespace).all {
			content := podPart(item.object).content
			for _, r := range g.rulesFrom(podKind) {
				for _, field := range r.Fields() {
					for _, match := range field.In(content) {
						used[pointerOf(match).name] = used[pointerOf(match).name] || slices.Contains(r.ToKinds, p.by.GroupKind)
						used[""] = used[""] || match.IsHidden()
					}
				}
			}
		}
		return used
	})
	return used[p.by.Name] || used[""]
}

// KnowsProducts reports whether a profile lists the objects of one kind that are made from those of another.
func (g *Graph) KnowsProducts(from, made schema.GroupKind) bool {
	return slices.ContainsFunc(g.operatorsOf(from), func(operator *profile.Operator) bool {
		return slices.ContainsFunc(operator.Makes, func(m profile.Maker) bool {
			return m.MadeKind == made && (slices.Contains(m.FromKinds, from) || m.From != nil && operator.Controls(from))
		})
	})
}

// describingGroups have kinds that charts often ship, and from which no Secret, ConfigMap, Service or pod is made.
var describingGroups = []string{
	"autoscaling.k8s.io", "keda.sh", "cilium.io", "traefik.io", "traefik.containo.us", "istio.io", "route.openshift.io",
	"monitoring.googleapis.com", "projectcalico.org", "generators.external-secrets.io", "metallb.io", "velero.io",
}

// OnlyReads reports whether nothing is made from the objects of a custom kind, whatever they name.
func OnlyReads(kind schema.GroupKind) bool {
	switch kind.Group {
	case "monitoring.coreos.com":
		return !slices.Contains([]string{"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"}, kind.Kind)
	case "gateway.networking.k8s.io":
		return kind.Kind != "Gateway"
	case "kyverno.io", "policies.kyverno.io", "helm.cattle.io":
		return false
	}
	return !isOperated(kind) || inGroups(kind, describingGroups)
}

var makesNoPods = regexp.MustCompile(`Secret|Certificate|Issuer|Policy$|Dashboard|Datasource|Bundle`)

// operated returns the input's custom resources for which an operator may make pods and Services, by namespace. The key "" has all,
// and "*" those that have no namespace.
func (g *Graph) operated() map[string][]cluster.ID {
	type operatedKey struct{}
	return memo(g, operatedKey{}, func() map[string][]cluster.ID {
		byNamespace := map[string][]cluster.ID{}
		for _, origin := range g.input.Objects {
			if id := origin.ID; !OnlyReads(id.GroupKind) && !makesNoPods.MatchString(id.Kind) {
				own := cmp.Or(id.Namespace, "*")
				byNamespace[""], byNamespace[own] = append(byNamespace[""], id), append(byNamespace[own], id)
			}
		}
		return byNamespace
	})
}

// operatorsWillAdd reports whether the input has a resource for which an operator may make pods and Services in a namespace.
func (g *Graph) operatorsWillAdd(namespace string) bool { return len(g.operated()[namespace]) > 0 }

// mayBeMadeFor reports whether a missing object is named after a resource of the input, as what operators make is.
func (g *Graph) mayBeMadeFor(missing, asking cluster.ID) bool {
	return kube.IsBuiltInGroup(missing.Group) && slices.ContainsFunc(slices.Concat(g.operated()[missing.Namespace], g.operated()["*"]),
		func(id cluster.ID) bool {
			return id != asking && strings.Contains("-"+missing.Name+"-", "-"+id.Name+"-")
		})
}

var (
	copyRequest = regexp.MustCompile(`"[^"]*(reflection-auto-enabled|replicate-to|kubed\.appscode\.com/sync)[^"]*":`)
	copiers     = regexp.MustCompile(`reflector|replicator|kubed|config-syncer`)
)

// CopiedFrom returns the namesake in another namespace that a controller copies, or may. The input's own say so, while the
// annotations of an installed Secret are not read.
func (g *Graph) CopiedFrom(id cluster.ID) (original cluster.ID, certain bool) {
	var sources []cluster.ID
	for _, other := range g.namesakes(id) {
		sources = append(sources, cluster.IDOf(other))
	}
	if len(g.input.Objects) > 0 {
		for _, p := range g.madeIn(id.GroupKind, "").byName[id.Name] {
			sources = append(sources, p.by)
		}
	}
	for _, source := range sources {
		if written := g.sent[source].Written; written != nil && source.Namespace != id.Namespace && copyRequest.Match(written.JSON) {
			return source, true
		}
	}
	isInstalled := func(source cluster.ID) bool { return source.Name != "" && !g.Brings(source) }
	if i := slices.IndexFunc(sources, isInstalled); i >= 0 && g.runs(copiers.MatchString) {
		return sources[i], false
	}
	return cluster.ID{}, false
}
