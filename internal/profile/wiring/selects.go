package wiring

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// selectable is an object, or a workload that stands for its pods.
type selectable struct {
	id     cluster.ID
	labels labels.Set
	object kube.Object
}

// apiServer is the Service that every cluster has, and that a snapshot may leave out.
var apiServer = &corev1.Service{
	ObjectMeta: metav1.ObjectMeta{
		Namespace: metav1.NamespaceDefault, Name: "kubernetes",
		Labels: map[string]string{"component": "apiserver", "provider": "kubernetes"},
	},
	Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "https", Port: 443}}},
}

// shelf is what a selector can match in a namespace, with an index by label.
type shelf struct {
	all     []selectable
	byLabel map[[2]string][]selectable
}

func (g *Graph) shelf(kind schema.GroupKind, namespace string) *shelf {
	type shelfKey listKey
	return memo(g, shelfKey{kind, namespace}, func() *shelf {
		s := &shelf{byLabel: map[[2]string][]selectable{}}
		objects := slices.Clip(g.list(kind, namespace))
		if kind == podKind {
			objects = slices.Concat(g.templates(namespace), objects)
		} else if kind == serviceKind && (namespace == "" || namespace == apiServer.Namespace) {
			objects = append(objects, apiServer)
		}
		for _, object := range objects {
			item := selectable{cluster.IDOf(object), object.GetLabels(), object}
			if template := kube.TemplateOf(object); kind == podKind && template != nil {
				item.labels = template.Labels
			}
			s.all = append(s.all, item)
			for key, value := range item.labels {
				s.byLabel[[2]string{key, value}] = append(s.byLabel[[2]string{key, value}], item)
			}
		}
		return s
	})
}

func (s *shelf) matching(selector labels.Selector) (matched []selectable) {
	candidates := s.all
	for key, value := range exactLabels(selector) {
		if some := s.byLabel[[2]string{key, value}]; len(some) < len(candidates) {
			candidates = some
		}
	}
	for _, item := range candidates {
		if selector.Matches(item.labels) {
			matched = append(matched, item)
		}
	}
	return matched
}

// exactLabels returns the labels for which a selector allows one value.
func exactLabels(selector labels.Selector) labels.Set {
	exact := labels.Set{}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if value, isExact := selector.RequiresExactMatch(requirement.Key()); isExact {
			exact[requirement.Key()] = value
		}
	}
	return exact
}

func (c *checker) selects(r rule, match profile.Match, content map[string]any) {
	selector, where := selectorOf(match), reachOf(r.In, content, c.id.Namespace)
	if where.hidden {
		c.hidden(c.id, r.severity())
		return
	}
	var selected []selectable
	for _, kind := range r.ToKinds {
		for _, namespace := range where.namespaces() {
			for _, item := range c.shelf(kind, namespace).matching(selector) {
				if item.id.Namespace == "" || c.reaches(where, item.id.Namespace) {
					selected = append(selected, item)
				}
			}
		}
	}
	// Each is asked only once something seems wrong, since what was not read then becomes a gap.
	unseen := func() bool {
		return slices.ContainsFunc(r.ToKinds, func(kind schema.GroupKind) bool {
			return slices.ContainsFunc(where.namespaces(), func(namespace string) bool {
				return c.isMadeWith(kind, namespace, selector) || c.isUnseen(kind, namespace, r.severity())
			})
		})
	}
	if len(selected) > 0 {
		c.ports(r, content, selected, unseen)
		return
	} else if unseen() {
		return
	}
	hint, isSlip := c.nearSelection(r, selector, where)
	if !isSlip && kube.IsBuiltInGroup(r.ToKinds[0].Group) && slices.ContainsFunc(where.namespaces(), c.operatorsWillAdd) {
		return
	}
	c.add(r.operator, finding.Finding{
		Code: finding.SelectorMatchesNothing, Severity: r.severity(), Rule: r.name(), Field: match.At.String(),
		Message: fmt.Sprintf("no %s in %s %s, so %s%s", kindNames(r.ToKinds), where, hasLabels(selector), r.Effect, hint),
	})
}

func hasLabels(selector labels.Selector) string {
	if selector.Empty() {
		return "exists"
	} else if selector.String() == "" {
		return "can match its selector, which is not valid"
	}
	return "has the labels " + selector.String()
}

// nearSelection offers what the selector almost matches. A slip is one that an operator's objects would hardly explain.
func (c *checker) nearSelection(r rule, selector labels.Selector, where reach) (hint string, isSlip bool) {
	kind, wanted := r.ToKinds[0], exactLabels(selector)
	for _, namespace := range where.namespaces() {
		for _, item := range c.shelf(kind, namespace).all {
			if slip := slipIn(item.labels, wanted); slip != "" {
				return fmt.Sprintf("; %s has %s", item.id, slip), true
			}
			if service, isService := item.object.(*corev1.Service); isService && selector.Matches(labels.Set(service.Spec.Selector)) {
				return fmt.Sprintf("; %s selects pods with these labels, but does not have them itself", item.id), true
			}
		}
	}
	if elsewhere := c.shelf(kind, "").matching(selector); len(elsewhere) > 0 {
		hint = fmt.Sprintf("; %s matches, but is in another namespace", elsewhere[0].id)
		if r.In != nil && r.In.Names+r.In.All != "" {
			hint += " (see " + string(cmp.Or(r.In.Names, r.In.All)) + ")"
		}
	}
	return hint, false
}

// slipIn returns the label, as KEY=VALUE, that alone keeps a set from having the wanted ones, if it is almost right.
func slipIn(have, wanted labels.Set) (slip string) {
	agrees := func(key string) bool { return have.Has(key) && have[key] == wanted[key] }
	differing := slices.DeleteFunc(slices.Collect(maps.Keys(wanted)), agrees)
	if len(differing) != 1 {
		return ""
	}
	key := differing[0]
	for _, own := range slices.Sorted(maps.Keys(have)) {
		if own == key && prose.IsSlip(wanted[key], have[own]) || have[own] == wanted[key] && prose.IsSlip(key, own) {
			return own + "=" + have[own]
		}
	}
	return ""
}

// port is one of a Service or a container. Others are what it is easily called: its number, and what it leads to.
type port struct {
	name   string
	others []string
}

func portsOf(object kube.Object) (ports []port) {
	if service, isService := object.(*corev1.Service); isService {
		for _, p := range service.Spec.Ports {
			ports = append(ports, port{p.Name, []string{strconv.Itoa(int(p.Port)), p.TargetPort.String()}})
		}
	} else if template := kube.TemplateOf(object); template != nil {
		for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
			for _, p := range container.Ports {
				ports = append(ports, port{p.Name, []string{strconv.Itoa(int(p.ContainerPort))}})
			}
		}
	}
	return ports
}

func (c *checker) ports(r rule, content map[string]any, selected []selectable, unseen func() bool) {
	wanted := slices.DeleteFunc(r.Ports.In(content), func(m profile.Match) bool { return m.Text() == "" })
	if slices.ContainsFunc(wanted, profile.Match.IsHidden) {
		c.hidden(c.id, finding.Warning)
		return
	}
	var ports []port
	for _, item := range selected {
		ports = append(ports, portsOf(item.object)...)
	}
	absent := slices.DeleteFunc(slices.Clone(wanted), func(m profile.Match) bool {
		// Prometheus takes the name for a regular expression.
		pattern, err := regexp.Compile("^(?:" + m.Text() + ")$")
		return err == nil && slices.ContainsFunc(ports, func(p port) bool { return pattern.MatchString(p.name) })
	})
	if len(absent) == 0 || unseen() {
		return
	}
	for _, match := range absent {
		var names, meant []string
		for _, p := range ports {
			if p.name == "" || slices.Contains(names, p.name) {
				continue
			}
			if names = append(names, p.name); slices.Contains(p.others, match.Text()) {
				meant = append(meant, p.name)
			}
		}
		found := finding.Finding{Code: finding.SelectedPortMissing, Severity: finding.Warning, Rule: r.name(), Field: match.At.String()}
		found.Message = fmt.Sprintf("%s has no port named %s", selected[0].id, match.Text())
		if len(selected) > 1 {
			found.Message = fmt.Sprintf("no %s that it selects has a port named %s", kindNames(r.ToKinds), match.Text())
		}
		if len(absent) == len(wanted) {
			found.Message += ", so " + r.Effect
			// A webhook may add a container to a pod, and an operator another Service. A chart cannot know the cluster's own.
			first := selected[0].id
			if first.GroupKind == serviceKind && (len(meant) > 0 || c.Brings(first) && !c.operatorsWillAdd(first.Namespace)) {
				found.Severity = finding.Error
			}
		}
		if len(names) == 0 {
			found.Message, found.Advice = found.Message+"; no port there has a name", "Give the port this name."
		} else {
			found.Message += "; the names there are: " + strings.Join(prose.Abridged(names, 6), ", ")
		}
		if len(meant) == 1 {
			found.Advice = fmt.Sprintf("Set %s to %s.", match.At, meant[0])
			found.Facts = edit(fmt.Sprintf("name the port %s in %s", meant[0], match.At), match.At, meant[0])
		}
		c.add(r.operator, found)
	}
}
