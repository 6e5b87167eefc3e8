package wiring

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// pointer is a reference as it is written: a name, NAMESPACE/NAME, or a map with a name and perhaps more.
type pointer struct {
	name, namespace, kind, group, key string
	hasGroup, isMap, optional         bool
}

func pointerOf(match profile.Match) (p pointer) {
	entries, isMap := match.Value.(map[string]any)
	if !isMap {
		if namespace, name, qualified := strings.Cut(match.Text(), "/"); qualified {
			return pointer{name: name, namespace: namespace}
		}
		return pointer{name: match.Text()}
	}
	text := func(key string) string { return profile.Match{Value: entries[key]}.Text() }
	p = pointer{name: text("name"), namespace: text("namespace"), kind: text("kind"), key: text("key"), isMap: true}
	p.optional = text("optional") == "true" || text("generate") == "true"
	if p.group = cmp.Or(text("group"), text("apiGroup")); p.group != "" {
		p.hasGroup = true
	} else if version, err := schema.ParseGroupVersion(text("apiVersion")); err == nil && !version.Empty() {
		p.group, p.hasGroup = version.Group, true
	}
	return p
}

func (p pointer) isHidden() bool {
	return slices.ContainsFunc([]string{p.name, p.namespace, p.kind, p.group, p.key}, redact.Is)
}

// kindAmong resolves the pointer's kind, which the first of the kinds gives its defaults.
func (p pointer) kindAmong(kinds []schema.GroupKind) schema.GroupKind {
	for _, kind := range kinds {
		if (p.kind == "" || p.kind == kind.Kind) && (!p.hasGroup || p.group == kind.Group) {
			return kind
		}
	}
	kind := schema.GroupKind{Group: kinds[0].Group, Kind: cmp.Or(p.kind, kinds[0].Kind)}
	if p.hasGroup {
		kind.Group = p.group
	}
	return kind
}

// link is a reference on its way to a verdict.
type link struct {
	pointer
	at     profile.Place
	target cluster.ID
	// rule has no Reference for a convention.
	rule     rule
	severity finding.Severity
}

// finding words a fault as "its FIELD names TARGET, FAULT, so EFFECT".
func (l link) finding(code finding.Code, fault string) finding.Finding {
	found := finding.Finding{Code: code, Severity: l.severity, Stage: finding.Connect}
	if l.at[0] != inNamespace {
		found.Field = l.at.String()
	}
	found.Message = fmt.Sprintf("its %s names %s, %s", subjectOf(l.at), l.target, fault)
	if l.rule.Reference != nil {
		found.Rule, found.Message = l.rule.name(), found.Message+", so "+l.rule.Effect
	}
	return found
}

// subjectOf names a field in a sentence.
func subjectOf(at profile.Place) string {
	if len(at) > 0 && at[0] == inNamespace {
		return "namespace's " + subjectOf(at[1:])
	}
	if last := len(at) - 1; last > 0 && (at[last-1] == "annotations" || at[last-1] == "labels") {
		return fmt.Sprintf("%s %v", strings.TrimSuffix(fmt.Sprint(at[last-1]), "s"), at[last])
	}
	return at.String()
}

func (c *checker) names(r rule, match profile.Match) {
	l := link{pointer: pointerOf(match), at: match.At, rule: r, severity: r.severity()}
	isName := func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(l.name))
		return matched
	}
	if l.name == "" || l.optional || slices.ContainsFunc(r.Ignore, isName) {
		return
	}
	if !c.aim(&l, l.kindAmong(r.ToKinds)) {
		return
	}
	if isName(r.TheOnly) {
		c.theOnly(l)
		return
	}
	candidates := c.candidates(l)
	if len(candidates) == 0 {
		c.missing(l)
		return
	}
	var faults []string
	for _, target := range candidates {
		fault := c.faultOf(l, target)
		if fault == "" {
			c.hasKey(l, target)
			c.hasPort(l, r.Ports.In(match.Value), target)
			c.isReady(l, target)
			if l.severity == finding.Error && len(candidates) == 1 {
				c.Named = append(c.Named, Named{cluster.IDOf(target), l.at.String()})
			}
			return
		}
		faults = append(faults, fault)
	}
	l.target = cluster.IDOf(candidates[0])
	c.add(r.operator, l.finding(finding.ReferenceUnusable, faults[0]))
}

// unnamed is for a required field that is not set. If only one object could be meant, it is offered.
func (c *checker) unnamed(r rule, in part) {
	at := in.at
	for _, key := range r.Fields()[0].Keys() {
		at = at.To(key)
	}
	found := finding.Finding{
		Code: finding.ReferenceMissing, Severity: r.severity(), Rule: r.name(), Field: at.String(),
		Message: fmt.Sprintf("it has no %s to name its %s, so %s", subjectOf(at), r.ToKinds[0].Kind, r.Effect),
		Advice:  fmt.Sprintf("Set it to the name of a %s.", r.ToKinds[0].Kind),
	}
	if targets := c.list(r.ToKinds[0], c.id.Namespace); len(targets) == 1 && len(at) == 3 && at[0] == "metadata" {
		entries, summary := c.written(at[:2]), fmt.Sprintf("set its %s to %s", subjectOf(at), targets[0].GetName())
		entries[fmt.Sprint(at[2])] = targets[0].GetName()
		found.Advice, found.Facts = prose.Sentence(summary), edit(summary, at[:2], entries)
	}
	c.add(r.operator, found)
}

// aim sets the link's target. It fails for a cluster-wide object that does not say in which namespace to look.
func (c *checker) aim(l *link, kind schema.GroupKind) bool {
	l.target = cluster.ID{GroupKind: kind, Name: l.name}
	if _, namespaced := c.scope(kind); !namespaced {
		return true
	}
	if l.target.Namespace = cmp.Or(l.namespace, c.id.Namespace); l.target.Namespace == "" {
		l.target.Namespace = c.home()
	}
	return l.target.Namespace != ""
}

// candidates returns the target, and its namesakes that serve the object's namespace from their own.
func (c *checker) candidates(l link) (targets []kube.Object) {
	if target := c.get(l.target); target != nil {
		targets = append(targets, target)
	}
	if l.rule.Allows == nil || l.target.Namespace == "" || l.target.GroupKind != l.rule.ToKinds[0] {
		return targets
	}
	for _, other := range c.namesakes(l.target) {
		if c.reaches(reachOf(l.rule.Allows, contentOf(other), other.GetNamespace()), c.id.Namespace) {
			targets = append(targets, other)
		}
	}
	return targets
}

// faultOf says why the target does not serve the object, or "".
func (c *checker) faultOf(l link, target kube.Object) string {
	if l.rule.Allows != nil && c.id.Namespace != "" {
		allowed := reachOf(l.rule.Allows, contentOf(target), target.GetNamespace())
		if allowed.hidden {
			c.hidden(cluster.IDOf(target), l.severity)
		} else if !c.reaches(allowed, c.id.Namespace) {
			return "which serves only " + allowed.String()
		}
	}
	for _, field := range slices.Sorted(maps.Keys(l.rule.Where)) {
		values := l.rule.Where[field]
		switch met, decided := (profile.Conditions{field: values}).Met(contentOf(target)); {
		case !decided:
			c.hidden(cluster.IDOf(target), l.severity)
		case met == 0 && slices.Contains(values, "*"):
			return "which has no " + string(field)
		case met == 0:
			return fmt.Sprintf("whose %s is not %s", field, strings.Join(values, " or "))
		}
	}
	return ""
}

func (c *checker) theOnly(l link) {
	var names []string
	for _, target := range c.list(l.target.GroupKind, l.target.Namespace) {
		if c.faultOf(l, target) == "" {
			names = append(names, target.GetName())
		}
	}
	if len(names) == 1 || len(names) == 0 && c.isUnseen(l.target.GroupKind, l.target.Namespace, l.severity) {
		return
	}
	found := l.finding(finding.ReferenceMissing, "")
	found.Message = fmt.Sprintf("its %s asks for the only %s of namespace %s, which has %s, so %s",
		subjectOf(l.at), l.target.Kind, l.target.Namespace, cmp.Or(prose.And(prose.Abridged(names, 4)), "none"), l.rule.Effect)
	found.Advice = "Name the one that is meant, as NAME or NAMESPACE/NAME."
	if others := c.list(l.target.GroupKind, ""); len(names) == 0 && len(others) > 0 {
		found.Message += "; there is " + cluster.IDOf(others[0]).String()
	}
	c.add(l.rule.operator, found)
}

// isReady warns of an installed target that says it is not ready, which may pass.
func (c *checker) isReady(l link, target kube.Object) {
	if l.target = cluster.IDOf(target); c.saysUnready(target) {
		found := l.finding(finding.ReferenceUnusable, "which is not ready")
		found.Severity, found.Message = finding.Warning, found.Message+" unless that changes"
		found.Advice = "Run `willrun why` on " + l.target.String() + "."
		c.add(l.rule.operator, found)
	}
}

// saysUnready is for a custom resource that the input leaves as it is.
func (g *Graph) saysUnready(object kube.Object) bool {
	id := cluster.IDOf(object)
	if kube.IsBuiltInGroup(id.Group) || g.Brings(id) {
		return false
	}
	return slices.ContainsFunc(profile.Path("status.conditions").In(contentOf(object)), func(condition profile.Match) bool {
		entries, _ := condition.Value.(map[string]any)
		return (entries["type"] == "Ready" || entries["type"] == "Synced") && entries["status"] == "False"
	})
}

// hasPort takes the reference's port, if it has one.
func (c *checker) hasPort(l link, wanted []profile.Match, target kube.Object) {
	service, isService := target.(*corev1.Service)
	if !isService || len(wanted) == 0 || wanted[0].IsHidden() || service.Spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	var names []string
	for _, p := range service.Spec.Ports {
		number := fmt.Sprint(p.Port)
		if want := wanted[0].Text(); want == number || want == p.Name {
			return
		}
		names = append(names, strings.TrimSuffix(number+" ("+p.Name+")", " ()"))
	}
	found := l.finding(finding.ReferenceUnusable, "which has no port "+wanted[0].Text())
	found.Advice = "Name one of its ports: " + prose.Few(names, 6) + "."
	c.add(l.rule.operator, found)
}

func holdsData(kind schema.GroupKind) bool { return kind == secretKind || kind == configMapKind }

func (c *checker) hasKey(l link, target kube.Object) {
	has := l.key == ""
	switch target := target.(type) {
	case *corev1.Secret:
		_, isData := target.Data[l.key]
		_, isText := target.StringData[l.key]
		has = has || isData || isText || target.Type == corev1.SecretTypeServiceAccountToken
	case *corev1.ConfigMap:
		_, isData := target.Data[l.key]
		_, isBinary := target.BinaryData[l.key]
		has = has || isData || isBinary
	default:
		has = true
	}
	if !has {
		found := l.finding(finding.ReferenceMissing, "which has no key "+l.key)
		found.Missing = finding.Reference{Object: l.target.Object(), Key: l.key}
		c.Needs = append(c.Needs, Need{ID: l.target, Keys: []string{l.key}, Finding: c.softened(l.rule.operator, found)})
	}
}

func (c *checker) missing(l link) {
	var gap *finding.Gap
	if why := c.unseen(l.target); why != "" {
		gap = &finding.Gap{
			Code: finding.NotRead, Subject: l.target.Object(), What: l.target.String(), Why: why, Blocking: l.severity == finding.Error,
		}
	}
	found := l.finding(finding.ReferenceMissing, "which does not exist")
	found.Missing.Object = l.target.Object()
	switch served, _ := c.scope(l.target.GroupKind); {
	case holdsData(l.target.GroupKind):
		keys := slices.DeleteFunc([]string{l.key}, func(key string) bool { return key == "" })
		c.Needs = append(c.Needs, Need{ID: l.target, Keys: keys, Finding: c.softened(l.rule.operator, found), Gap: gap})
		return
	case len(c.declaredMakers(l.target, false)) > 0:
		return
	case gap != nil:
		c.addGap(*gap)
		return
	case c.otherKind(l, &found):
	case !served:
		// What is written for an add-on that is not there may be meant for another cluster, or for a kind that its controller knows.
		found.Severity, found.Message = finding.Warning, found.Message+"; the cluster has no kind "+l.target.GroupKind.String()
	default:
		hint := c.NearMiss(l.target)
		if hint == "" && c.mayBeMadeFor(l.target, c.id) {
			return
		}
		found.Message += hint
	}
	c.add(l.rule.operator, found)
}

// otherKind finds the target under the kind that is easily taken for its own, and says how to name that.
func (c *checker) otherKind(l link, found *finding.Finding) bool {
	kinds := []schema.GroupKind{twinOf(l.target.GroupKind)}
	if l.rule.Reference != nil {
		kinds = slices.Concat(l.rule.ToKinds, kinds)
	}
	// A kind that is only in the wrong letter case comes first.
	if i := slices.IndexFunc(kinds, func(kind schema.GroupKind) bool { return strings.EqualFold(kind.Kind, l.kind) }); i > 0 {
		kinds[0], kinds[i] = kinds[i], kinds[0]
	}
	for _, kind := range kinds {
		other := l
		if served, _ := c.scope(kind); !served || kind == l.target.GroupKind || !c.aim(&other, kind) || !c.peek(other.target) {
			continue
		}
		found.Message += "; there is " + other.target.String()
		if l.isMap && kind.Group == l.target.Group {
			found.Advice = fmt.Sprintf("Set %s to %s.", l.at.To("kind"), kind.Kind)
			found.Facts = edit(fmt.Sprintf("name the kind %s in %s", kind.Kind, l.at), l.at.To("kind"), kind.Kind)
		} else if key := c.keyFor(l, kind); key != "" {
			parent, old := l.at[:len(l.at)-1], l.at[len(l.at)-1]
			entries := c.written(parent)
			delete(entries, fmt.Sprint(old))
			entries[key] = l.name
			found.Advice = fmt.Sprintf("Write %s in the place of %v.", key, old)
			found.Facts = edit(fmt.Sprintf("write %s in the place of %v", key, old), parent, entries)
		}
		return true
	}
	return false
}

// keyFor returns the annotation with which the same profile names another kind, or "".
func (c *checker) keyFor(l link, kind schema.GroupKind) string {
	for _, r := range c.rulesFrom(c.id.GroupKind) {
		keys := r.Fields()[0].Keys()
		isBeside := len(keys) == 3 && len(l.at) == 3 && l.at[1] == keys[1]
		if isBeside && r.operator == l.rule.operator && r.Names != nil && r.ToKinds[0] == kind {
			return keys[2]
		}
	}
	return ""
}
