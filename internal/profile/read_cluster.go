package profile

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

func (t *trial) readCluster(s *subject) (a answer) {
	switch s.word {
	case "kubernetes":
		return just(t.view.cluster.Version.String())
	case "nodes", "zones":
		return t.countNodes(s.word == "zones")
	case "node":
		if t.node == nil {
			return inapplicable
		}
		a = t.root(t.node).below(s.keys)
		if s.name != "" && (len(a.values) == 0 || a.values[0].Text() == "") {
			return inapplicable // A hand-written node may not say.
		}
	case "platform":
		for _, site := range t.sites() {
			a.add(just(site.Name))
		}
	case "path":
		return just(t.sites().path(s.name))
	case "api":
		return t.serves(s.name)
	case "addon", "image":
		return t.companions(s)
	case "namespace":
		return t.named(namespaceKind, "", t.namespace()).below(s.keys)
	case "account":
		if pod := podSpecOf(t.object); pod != nil {
			return t.named(accountKind, t.namespace(), cmp.Or(pod.ServiceAccountName, "default")).below(s.keys)
		}
		return inapplicable
	case "related":
		return t.fieldsOf(t.related(s.related), s.keys)
	case "objects":
		return t.objects(s)
	}
	return a
}

// nodes are those that the add-on's pod can reach, or for a rule about another object, all.
func (t *trial) nodes() []*corev1.Node {
	return slices.DeleteFunc(cluster.List[corev1.Node](t.view.cluster, ""), func(node *corev1.Node) bool {
		pod := podSpecOf(t.object)
		return pod != nil && (!selects(pod, node) || !tolerates(pod, node))
	})
}

func (t *trial) countNodes(zones bool) answer {
	nodes, seen := t.nodes(), map[string]bool{}
	if t.counted = true; len(nodes) == 0 {
		return inapplicable // The scheduler has said so, or no node is known.
	} else if !zones {
		return just(int64(len(nodes)))
	}
	for _, node := range nodes {
		seen[node.Labels[corev1.LabelTopologyZone]] = true
	}
	delete(seen, "")
	return just(int64(len(seen)))
}

// unseen says why objects may exist that are not held, or is nil.
func (t *trial) unseen(kind schema.GroupKind, namespace, name string) *cause {
	if why := t.view.cluster.MayAppear(kind, namespace, name); why != "" {
		return &cause{finding.ProfileUndecided, why}
	}
	return nil
}

// serves takes KIND.GROUP, GROUP/VERSION or GROUP/VERSION/KIND.
func (t *trial) serves(name string) answer {
	c, kind := t.view.cluster, t.operator.KindNamed(name)
	served, _ := c.Scope(kind)
	if parts := strings.Split(name, "/"); len(parts) > 1 {
		kind, served = schema.GroupKind{Group: parts[0], Kind: parts[len(parts)-1]}, slices.Contains(c.APIVersions(), name)
	} else if kube.IsBuiltInGroup(kind.Group) {
		served = slices.ContainsFunc(c.APIs(), func(api kube.API) bool { return api.GroupKind() == kind })
	}
	switch {
	case served || len(t.Registrars(kind)) > 0:
		return just(name)
	case kube.IsBuiltInGroup(kind.Group):
		return answer{}
	case c.Discovered == nil || c.Awaited != nil && c.Awaited(definitionKind, "", kind.String()) != "":
		return answer{open: t.unseen(definitionKind, "", kind.String())}
	}
	return answer{}
}

// companions returns the versions of an add-on's workloads, or the images that match.
func (t *trial) companions(s *subject) (a answer) {
	image := s.image
	if s.word == "addon" {
		name, component, _ := strings.Cut(s.name, "/")
		other, isOperator := t.set.Lookup(name).(*Operator)
		if !isOperator || other.component(cmp.Or(component, mainComponent)) == nil {
			return answer{open: &cause{finding.ProfileUndecided, "there is no profile of " + s.name}}
		}
		for _, instance := range t.instances(other, cmp.Or(component, mainComponent)) {
			a.values = append(a.values, value{Match: Match{Value: instance.Version}, label: instance.Object.String()})
		}
	} else {
		for _, workload := range t.running(image.MatchString, "") {
			for _, container := range podSpecOf(workload).Containers {
				if image.MatchString(ImageName(container.Image)) {
					a.values = append(a.values, value{Match: Match{Value: container.Image}, label: cluster.ObjectOf(workload).String()})
				}
			}
		}
	}
	if len(a.values) == 0 {
		a.open = t.unseen(workloadKinds["Deployment"], "", "")
	}
	return a
}

func (t *trial) named(kind schema.GroupKind, namespace, name string) answer {
	if served, _ := t.view.cluster.Scope(kind); served {
		if object := t.view.get(kind, namespace, name); object != nil {
			return t.root(object)
		}
	}
	return answer{open: t.unseen(kind, namespace, name)}
}

func (t *trial) objects(s *subject) (a answer) {
	served, namespaced := t.view.cluster.Scope(s.kind)
	namespaces, names := just(""), just("*")
	if s.objectName != nil {
		if names = t.fill(s.objectName); s.namespace != nil {
			namespaces = t.fill(s.namespace)
		} else if namespaced || !served {
			namespaces = just(t.namespace())
		}
	}
	if len(names.values) == 0 || len(namespaces.values) == 0 {
		return answer{open: cmp.Or(names.open, namespaces.open, unnamed)}
	}
	for _, in := range namespaces.values {
		for _, name := range names.values {
			if why := cmp.Or(in.unknown(), name.unknown()); why != nil || name.secret || in.secret {
				return answer{open: cmp.Or(why, inSecret)}
			}
			namespace, own := splitName(strings.TrimPrefix(in.Text(), "*"), name.Text())
			a.add(t.matching(s.kind, namespace, own))
		}
	}
	if s.kind == secretKind && len(s.keys) > 0 {
		return t.secretFields(a, s.keys)
	}
	a = a.below(s.keys)
	for i, v := range a.values {
		if s.kind == configMapKind && len(v.At) == 2 && v.At[0] == "data" {
			a.values[i].label = "the key " + v.At[1].(string) + " of " + v.holder.String()
		}
	}
	return a
}

// splitName takes a name that may be NAMESPACE/NAME.
func splitName(otherwise, text string) (namespace, name string) {
	if namespace, name, isWhole := strings.Cut(text, "/"); isWhole {
		return namespace, name
	}
	return otherwise, text
}

func (t *trial) matching(kind schema.GroupKind, namespace, name string) (a answer) {
	served, namespaced := t.view.cluster.Scope(kind)
	if !strings.Contains(name, "*") && (namespace != "" || !namespaced) {
		return t.named(kind, namespace, name)
	}
	if served {
		for _, object := range t.view.peek(kind, namespace) {
			if fits(name, object.GetName()) {
				a.add(t.root(object))
			}
		}
	}
	if holdsData(kind) && t.view.cluster.Fetches() {
		a.open = notApplicable // They are never listed.
	} else {
		a.open = t.unseen(kind, namespace, "")
	}
	return a
}

// fieldsOf is below for objects, which may be Secrets.
func (t *trial) fieldsOf(objects answer, keys []string) answer {
	if len(objects.values) > 0 && objects.values[0].holder.Kind == secretKind.Kind {
		return t.secretFields(objects, keys)
	}
	return objects.below(keys)
}

// secretFields knows the values of the input's own Secrets. One that does not exist may be made by another add-on.
func (t *trial) secretFields(secrets answer, keys []string) answer {
	if len(secrets.values) == 0 {
		return inapplicable
	}
	if len(keys) > 1 && keys[0] == "metadata" && keys[1] == "annotations" {
		// An annotation can hold a copy of the value, so no expression and no message sees one.
		secrets.values = slices.Clone(secrets.values)
		for i, v := range secrets.values {
			var annotations any
			if secret := t.view.get(secretKind, v.holder.Namespace, v.holder.Name); secret != nil {
				annotations, _ = asJSON(secret.GetAnnotations())
			}
			secrets.values[i].Value, secrets.values[i].secret = map[string]any{"metadata": map[string]any{"annotations": annotations}}, true
		}
	}
	a := secrets.below(keys)
	for i, v := range a.values {
		if len(v.At) == 2 && v.At[0] == "data" {
			key := v.At[1].(string)
			a.values[i].Value, a.values[i].secret = t.view.secretValue(v.holder, key), true
			a.values[i].label = "the key " + key + " of " + v.holder.String()
		}
	}
	return a
}

func (t *trial) related(r *Related) answer {
	all := t.objects(r.objects)
	chosen := answer{open: all.open}
	for _, object := range all.values {
		result, apart := yes, *t
		apart.doubts = nil
		for _, c := range r.Where {
			holds, _ := apart.decide(c, t.fieldsOf(answer{values: []value{object}}, c.subject.keys))
			result = min(result, holds)
		}
		switch result {
		case yes:
			chosen.values = append(chosen.values, object)
		case unknown:
			chosen.open = cmp.Or(apart.undecided(), notApplicable)
		}
	}
	return chosen
}
