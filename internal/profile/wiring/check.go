package wiring

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

// Result is what was found of one object. The findings' fields are paths in it.
type Result struct {
	Findings []finding.Finding
	Gaps     []finding.Gap
	// Needs are for the caller to report, unless something makes them.
	Needs []Need
	// Named are the objects that it cannot work without, and Controllers the workloads of its operator. Both were found.
	Named       []Named
	Controllers []cluster.ID
}

// Named is an object that a field names.
type Named struct {
	ID    cluster.ID
	Field string
}

// Need is a Secret or ConfigMap, or a key of one, that is named and was not found.
type Need struct {
	ID   cluster.ID
	Keys []string
	// Gap takes the place of Finding if the object may exist unseen.
	Finding finding.Finding
	Gap     *finding.Gap
}

// checker judges one object.
type checker struct {
	*Graph
	Result
	id     cluster.ID
	object kube.Object
	// declared are the fields that a profile speaks of, which the conventions leave alone.
	declared map[string]bool
	// idle is set once it is known that no controller acts on the object.
	idle bool
}

func (g *Graph) newChecker(object kube.Object) *checker {
	return &checker{Graph: g, id: cluster.IDOf(object), object: object, declared: map[string]bool{}}
}

// Check follows an object's references, and looks for what acts on it. The result is shared, and must not be changed.
func (g *Graph) Check(object kube.Object) *Result {
	type checkKey struct{ kube.Object }
	return memo(g, checkKey{object}, func() *Result {
		c := g.newChecker(object)
		c.controller()
		c.references()
		c.conventions()
		c.leftOut()
		c.rights()
		c.asController()
		return &c.Result
	})
}

// rule is one reference of a profile.
type rule struct {
	*profile.Reference
	operator *profile.Operator
}

func (r rule) name() string { return r.operator.Name + "/" + r.Name }

func (r rule) severity() finding.Severity {
	if r.Names != nil {
		return cmp.Or(finding.Severity(r.Severity), finding.Error)
	}
	return cmp.Or(finding.Severity(r.Severity), finding.Warning)
}

// operatorsOf returns the profiles that may speak of a kind.
func (g *Graph) operatorsOf(kind schema.GroupKind) []*profile.Operator {
	type operatorsKey schema.GroupKind
	return memo(g, operatorsKey(kind), func() []*profile.Operator { return g.profiles.Mentioning(kind) })
}

func (g *Graph) rulesFrom(kind schema.GroupKind) []rule {
	type rulesKey schema.GroupKind
	return memo(g, rulesKey(kind), func() (rules []rule) {
		for _, operator := range g.operatorsOf(kind) {
			for i, reference := range operator.References {
				if slices.Contains(reference.FromKinds, kind) {
					rules = append(rules, rule{&operator.References[i], operator})
				}
			}
		}
		return rules
	})
}

// part is the object's content, or that of its pod template, with where that stands.
type part struct {
	content map[string]any
	at      profile.Place
}

// podPart is empty for an object that makes no pods.
func podPart(object kube.Object) (pod part) {
	if _, isPod := object.(*corev1.Pod); isPod {
		return part{content: contentOf(object)}
	} else if template := kube.TemplateOf(object); template != nil {
		for key := range strings.SplitSeq(kube.TemplatePath(kube.KindOf(object).Kind), ".") {
			pod.at = pod.at.To(key)
		}
		pod.content = contentOf(template)
	}
	return pod
}

func (c *checker) references() {
	if rules := c.rulesFrom(c.id.GroupKind); len(rules) > 0 && c.id.GroupKind != podKind {
		c.follow(rules, part{content: contentOf(c.object)})
	}
	if pod := podPart(c.object); pod.content != nil {
		c.follow(c.rulesFrom(podKind), pod)
	}
}

func (c *checker) follow(rules []rule, in part) {
	for _, r := range rules {
		var matches []profile.Match
		if r.SelectedBy == nil {
			for _, field := range r.Fields() {
				matches = append(matches, c.matches(r, field, in)...)
			}
		}
		if r.SelectedBy == nil && !r.Required && len(matches) == 0 || !c.applies(r.operator, &r.Fact, c.id, in.content) {
			continue
		}
		if r.SelectedBy != nil {
			c.selectedBy(r)
		} else if len(matches) == 0 {
			c.unnamed(r, in)
		}
		for _, match := range matches {
			switch {
			case r.Names == nil && match.IsHidden(), r.Names != nil && pointerOf(match).isHidden():
				c.hidden(c.id, r.severity())
			case r.Names != nil:
				c.names(r, match)
			default:
				c.selects(r, match, in.content)
			}
		}
	}
}

// inNamespace starts the place of a value that stands in the object's Namespace.
const inNamespace = "(Namespace)"

// matches returns a field's values, or those that the object inherits.
func (c *checker) matches(r rule, field profile.Path, in part) []profile.Match {
	matches, at := field.In(in.content), in.at
	if r.Inherited && (len(matches) == 0 || strings.EqualFold(matches[0].Text(), r.TheOnly)) {
		type namespaceKey string
		inherited := field.In(memo(c.Graph, namespaceKey(c.id.Namespace), func() map[string]any {
			if namespace := c.get(cluster.ID{GroupKind: namespaceKind, Name: c.id.Namespace}); namespace != nil {
				return contentOf(namespace)
			}
			return nil
		}))
		if len(inherited) > 0 && !slices.Contains(r.Ignore, strings.ToLower(inherited[0].Text())) {
			matches, at = inherited, profile.Place{inNamespace}
		}
	}
	for i, match := range matches {
		matches[i].At = at.To(match.At...)
		c.declared[matches[i].At.String()] = true
	}
	return matches
}

// applies takes the content of the object about, which the rule's conditions are on.
func (c *checker) applies(operator *profile.Operator, fact *profile.Fact, about cluster.ID, content map[string]any) bool {
	applies, decided := fact.Applies(content)
	if !decided {
		c.hidden(about, finding.Warning)
	}
	return applies && c.isFor(operator, fact)
}

// isFor reports whether a rule holds for a version that runs, or for the newest if none does.
func (g *Graph) isFor(operator *profile.Operator, fact *profile.Fact) bool {
	if fact.Versions == "" {
		return true
	}
	instances := g.instances(operator)
	return len(instances) == 0 && fact.IsFor("") || slices.ContainsFunc(instances, func(i instance) bool { return fact.IsFor(i.Version) })
}

// add softens an error of a profile if every instance of its add-on is of a version that it was not written for. The profile may be nil.
func (c *checker) add(operator *profile.Operator, found finding.Finding) {
	found.Stage = finding.Connect
	c.Findings = append(c.Findings, c.softened(operator, found))
}

func (g *Graph) softened(operator *profile.Operator, found finding.Finding) finding.Finding {
	if operator == nil || !found.IsError() {
		return found
	}
	instances, one := g.instances(operator), []finding.Finding{found}
	if len(instances) > 0 && !slices.ContainsFunc(instances, func(i instance) bool { return i.Doubt() == "" }) {
		profile.Soften(one, instances[0].Doubt())
	}
	return one[0]
}

func (c *checker) addGap(gap finding.Gap) {
	if !slices.Contains(c.Gaps, gap) {
		c.Gaps = append(c.Gaps, gap)
	}
}

// hidden gives the gap for an object of an older snapshot. It blocks if the answer could be an error.
func (c *checker) hidden(id cluster.ID, severity finding.Severity) {
	c.addGap(finding.Gap{
		Code: finding.Redacted, Subject: id.Object(), Blocking: severity == finding.Error,
		What: "the content of " + id.String(), Why: "the snapshot does not keep what is read of it; take a new one",
	})
}

// isUnseen reports whether objects of a kind may exist unseen, and gives the gap if nothing else will.
func (c *checker) isUnseen(kind schema.GroupKind, namespace string, severity finding.Severity) bool {
	why := c.unseen(cluster.ID{GroupKind: kind, Namespace: namespace})
	// A cluster with a source reports what it could not fetch, and the plan what it could not render.
	if why != "" && (severity == finding.Error || !c.cluster.Fetches() && c.cluster.Unlisted(kind, namespace) != "") {
		c.addGap(finding.Gap{
			Code: finding.NotRead, Subject: finding.Object{Kind: finding.ResourceKind, Namespace: namespace, Name: kind.String()},
			What: kind.Kind, Why: why, Blocking: severity == finding.Error,
		})
	}
	return why != ""
}

// written returns the map at a place of the object as the user wrote it, as a copy that may be changed.
func (c *checker) written(at profile.Place) map[string]any {
	var value any
	if object := c.fromInput(c.id); object != nil {
		value = contentOf(object.DeepCopyObject())
	}
	for _, step := range at {
		entries, _ := value.(map[string]any)
		items, _ := value.([]any)
		if key, isKey := step.(string); isKey {
			value = entries[key]
		} else if index := step.(int); index < len(items) {
			value = items[index]
		}
	}
	if entries, isMap := value.(map[string]any); isMap {
		return entries
	}
	return map[string]any{}
}

func edit(summary string, at profile.Place, value any) finding.Facts {
	return finding.Facts{Edit: &finding.Edit{Summary: summary, Fields: []finding.FieldValue{{Path: at, Value: value}}}}
}

func kindNames(kinds []schema.GroupKind) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Kind)
	}
	return strings.Join(names, " or ")
}
