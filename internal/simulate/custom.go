package simulate

import (
	"cmp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/podgroup"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// custom is a custom resource whose pods no profile predicts, so that they are read from its own fields.
type custom struct {
	*podgroup.Resource
	rules.Origin
	// namespace is where its pods are judged.
	namespace string

	// isHomeless is set if it is in no namespace and names none, so that only the nodes' answer counts.
	isHomeless bool
	// stored is the resource as it was installed, or nil.
	stored *podgroup.Resource
	// tolerating is shared by all of a check. It has the resources that set tolerations, by API group and namespace.
	tolerating map[[2]string][]*podgroup.Resource
	result     workload.Result
	// someRun is set if a group has pods that nothing is known to stop.
	someRun bool
}

// readCustoms returns the input's resources that make pods, and that are left to no profile.
func (s *Simulation) readCustoms(instances []*profile.Instance, predictions []*profile.Prediction) (customs []*custom) {
	taken := map[finding.Object]bool{}
	for _, p := range predictions {
		taken[p.Owner] = true
	}
	for _, step := range slices.Backward(s.plan.Steps) {
		for _, written := range slices.Backward(step.Objects) {
			kind := written.GVK.GroupKind()
			predicts := func(i *profile.Instance) bool {
				return len(i.Profile.Workloads)+len(i.Profile.Pods) > 0 && i.Profile.ReadsKind(kind)
			}
			if !podgroup.MayMakePods(kind) || slices.ContainsFunc(instances, predicts) {
				continue
			}
			origin := s.originOf(written, step.Namespace)
			content, err := written.Unstructured()
			if err != nil || taken[origin.Name()] {
				continue // Admission has reported what does not decode.
			}
			taken[origin.Name()] = true
			if c := s.newCustom(origin, content, step.Namespace); c != nil {

				if old, exists := s.before[origin.ID].(*unstructured.Unstructured); exists {
					c.stored = podgroup.Read(old, s.cluster.Definition(kind))
				}
				customs = append(customs, c)
			}
		}
	}
	slices.Reverse(customs)
	return customs
}

func (s *Simulation) newCustom(origin rules.Origin, content *unstructured.Unstructured, defaultNamespace string) *custom {
	definition := s.cluster.Definition(origin.ID.GroupKind)
	c := &custom{Resource: podgroup.Read(content, definition), Origin: origin}
	if c.Resource == nil {
		return nil
	}
	c.namespace = cmp.Or(origin.ID.Namespace, defaultNamespace, metav1.NamespaceDefault)
	if definition != nil && definition.Spec.Scope == apiextensionsv1.ClusterScoped {
		target, _, _ := unstructured.NestedString(content.Object, "spec", "targetNamespace")
		named, _, _ := unstructured.NestedString(content.Object, "spec", "namespace")
		c.namespace, c.isHomeless = cmp.Or(target, named, metav1.NamespaceSystem), target+named == ""
	}
	return c
}

// checkCustoms judges the pods of custom resources in the room that all others leave, and leaves no trace of them.
func (s *Simulation) checkCustoms(customs []*custom) error {
	defer s.actFor("")
	owners := map[string]*podgroup.Owners{}
	tolerating := map[[2]string][]*podgroup.Resource{}
	for _, c := range customs {
		if c.tolerating = tolerating; c.stored != nil && !c.isHomeless && owners[c.namespace] == nil {
			owners[c.namespace] = podgroup.NewOwners(s.cluster, c.namespace)
		}
	}
	return s.manager.Try(func() error {
		for _, c := range customs {
			if err := s.checkCustom(c, owners[c.namespace]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Simulation) checkCustom(c *custom, owners *podgroup.Owners) error {
	c.result = workload.Result{Summary: finding.Workload{Object: c.Name(), Verdict: finding.Runs}}
	var present presence
	if c.stored != nil && owners != nil {
		present.matched, present.rest = owners.Match(c.stored)
		present.mayRun = len(present.rest) > 0 || owners.MayRun(c.stored)
	} else {
		present.mayRun = c.stored != nil
	}
	for _, g := range c.Groups {
		if err := s.checkGroup(c, g, &present); err != nil {
			return err
		}
	}
	c.noteUnread()
	return nil
}

// presence is what is known of the pods that an installed resource has.
type presence struct {
	matched map[*podgroup.Group]*podgroup.Installed
	rest    []*podgroup.Installed
	// mayRun is set if it may have pods that were matched to no group.
	mayRun bool
}

func (c *custom) gap(what, why string) {
	c.result.Gaps = append(c.result.Gaps, finding.Gap{
		Code: finding.PodsUnknown, Subject: c.Name(), What: what, Why: why, Location: finding.Location(c.Written.Source),
	})
}

func (c *custom) noteUnread() {
	var fields []string
	for _, path := range c.Unread {
		fields = append(fields, path.String())
	}
	switch what := "the pods of " + c.Name().String(); {
	case len(fields) > 0:
		c.gap(what, "willrun cannot tell what the operator makes of "+prose.Few(fields, 3)+"; --profiles adds your own profile")
	case c.SaysNothing:
		c.gap(what, "an operator makes them, and the resource sets nothing that decides where they run")
	case c.isHomeless:
		c.gap("the admission of "+what, "the resource does not say in which namespace the operator makes them")
	}
}

// add counts the result of one group.
func (c *custom) add(g *podgroup.Group, result workload.Result) {
	c.result.Findings, c.result.Gaps = append(c.result.Findings, result.Findings...), append(c.result.Gaps, result.Gaps...)
	if g.IsMinor {
		return
	}
	all, one := &c.result.Summary, result.Summary
	all.Wanted, all.Placed, all.AwaitingNodes = all.Wanted+one.Wanted, all.Placed+one.Placed, all.AwaitingNodes+one.AwaitingNodes
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	all.Nodes, all.MissedNodes = union(all.Nodes, one.Nodes), union(all.MissedNodes, one.MissedNodes)
	all.NodePools, all.MissedNodePools = union(all.NodePools, one.NodePools), union(all.MissedNodePools, one.MissedNodePools)
	all.PodGroups = append(all.PodGroups, finding.PodGroup{Field: g.Path.String(), Basis: g.Basis, Wanted: one.Wanted, Placed: one.Placed})
	if one.Wanted > 0 && (one.Verdict != finding.Blocked || !finding.HasError(result.Findings)) {
		c.someRun = true
	}
}

// finish returns the result with its verdict. A resource that is refused makes no pod.
func (c *custom) finish(isRefused bool) workload.Result {
	summary := &c.result.Summary
	switch {
	case isRefused:
		summary.Verdict, summary.Placed, summary.AwaitingNodes, summary.Nodes = finding.Blocked, 0, 0, nil
	case finding.HasError(c.result.Findings) && c.someRun:
		summary.Verdict = finding.Partial
	case finding.HasError(c.result.Findings):
		summary.Verdict = finding.Blocked
	case finding.HasBlocking(c.result.Gaps):
		summary.Verdict = finding.Unknown
	}
	return c.result
}

// addCustoms judges the input's custom resources, and adds each to the result as one workload.
func (s *Simulation) addCustoms(instances []*profile.Instance, predictions []*profile.Prediction) error {
	customs := s.readCustoms(instances, predictions)
	if err := s.checkCustoms(customs); err != nil {
		return err
	}
	refused := map[finding.Object]bool{}
	for _, found := range s.result.Findings {
		refused[found.Object] = refused[found.Object] || found.IsError() && found.Stage == finding.Apply
	}
	for _, c := range customs {
		result := c.finish(refused[c.Name()])
		if len(result.Summary.PodGroups) > 0 {
			s.result.Workloads = append(s.result.Workloads, result.Summary)
		}
		s.result.Findings, s.result.Gaps = append(s.result.Findings, result.Findings...), append(s.result.Gaps, result.Gaps...)
	}
	return nil
}

// lender returns a resource of the same operator whose tolerations the pods may get, or "".
func (s *Simulation) lender(c *custom) string {
	key := [2]string{c.ID.Group, c.namespace}
	if _, isRead := c.tolerating[key]; !isRead {
		c.tolerating[key] = s.readTolerating(c.ID.Group, c.namespace)
	}
	if at := slices.IndexFunc(c.tolerating[key], c.IsTiedTo); at >= 0 {
		return c.tolerating[key][at].String()
	}
	return ""
}

func (s *Simulation) readTolerating(group, namespace string) (resources []*podgroup.Resource) {
	kinds := s.cluster.Kinds()
	for _, api := range s.cluster.Discovered {
		kinds = append(kinds, api.GroupKind())
	}
	seen := map[string]bool{}
	for _, kind := range kinds {
		if kind.Group != group || seen[kind.Kind] || !podgroup.MayMakePods(kind) {
			continue
		}
		seen[kind.Kind] = true
		for _, object := range s.cluster.Readable(namespace, kind) {
			if content, isCustom := object.(*unstructured.Unstructured); isCustom {
				// Tolerations that are set show without a schema.
				if other := podgroup.Read(content, nil); other != nil && other.Tolerates() {
					resources = append(resources, other)
				}
			}
		}
	}
	return resources
}

// ForeseeCustom judges the pods of an installed resource that owns none. It is false for one that needs none, or may have some.
func (r *Recomputer) ForeseeCustom(object kube.Object) (causes Causes, lacksPods bool, err error) {
	s := r.simulation
	content, isCustom := object.(*unstructured.Unstructured)
	if !isCustom {
		return causes, false, nil
	}
	written, err := manifest.FromContent(content.Object, manifest.Source{})
	if err != nil {
		return causes, false, err
	}
	c := s.newCustom(rules.Origin{Written: written, ID: cluster.IDOf(object)}, content, "")
	if c == nil {
		return causes, false, nil
	}
	lasts := func(g *podgroup.Group) bool { return g.Count > 0 && g.Doubt == "" && !g.IsMinor && !g.Finishes() }
	if !slices.ContainsFunc(c.Groups, lasts) || podgroup.NewOwners(s.cluster, c.namespace).MayRun(c.Resource) {
		return causes, false, nil
	}
	err = s.checkCustoms([]*custom{c})
	return Causes{c.result.Findings, c.result.Gaps}, true, err
}
