package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules/connect"
)

// addObjects takes the objects that a subject names and that make no pods themselves. It reports whether there is any.
func (s *Selection) addObjects(subject Subject) (exists bool, err error) {
	if _, isWorkload := shortNames[subject.Kind]; isWorkload {
		return false, nil
	}
	for _, api := range s.servedKinds() {
		if !spells(subject.Kind, api.Kind) && subject.Kind != api.Resource {
			continue
		}
		namespace := subject.Namespace
		if !api.Namespaced {
			namespace = ""
		}
		if object := s.cluster.Get(api.GroupKind(), namespace, subject.Name); object != nil {
			if exists = true; !slices.Contains(s.Objects, object) {
				s.Objects = append(s.Objects, object)
			}
		} else if why := s.cluster.Unlisted(api.GroupKind(), namespace); why != "" && s.cluster.Fetches() {
			err = fmt.Errorf("cannot read %s: %s", subject, why)
		}
	}
	if exists {
		return true, nil
	}
	return false, err
}

// servedKinds has one API for each kind.
func (s *Selection) servedKinds() []kube.API {
	if s.apis == nil {
		seen := map[schema.GroupKind]bool{}
		s.apis = slices.DeleteFunc(s.cluster.APIs(), func(api kube.API) bool {
			defer func() { seen[api.GroupKind()] = true }()
			return seen[api.GroupKind()]
		})
	}
	return s.apis
}

// connected returns all that the stage connect examines: the objects that were named, the workloads, what leads to those that were
// named, and what the releases and the namespaces hold.
func (s *Selection) connected(scope Scope) (objects []kube.Object) {
	namespaces := scope.Namespaces
	seen := map[cluster.ID]bool{}
	add := func(more ...kube.Object) {
		for _, object := range more {
			if object != nil && !seen[cluster.IDOf(object)] {
				seen[cluster.IDOf(object)], objects = true, append(objects, object)
			}
		}
	}
	add(s.Objects...)
	var examined []kube.API
	for _, api := range s.servedKinds() {
		kind := api.GroupKind()
		if (cluster.IsWanted(kind) || slices.Contains(connect.Rules.Kinds(), kind)) && !slices.Contains(workloadKinds, kind) {
			examined = append(examined, api)
		}
	}
	var queries []cluster.Query
	for _, api := range examined {
		for _, namespace := range namespaces {
			if api.Namespaced || namespace == "" {
				queries = append(queries, cluster.Query{Kind: api.GroupKind(), Namespace: namespace})
			}
		}
	}
	s.cluster.Prefetch(queries...)
	for _, query := range queries {
		add(slices.DeleteFunc(s.cluster.List(query.Kind, query.Namespace), func(object kube.Object) bool {
			return object.GetCreationTimestamp().Time.Before(scope.MadeSince)
		})...)
	}
	for _, release := range s.Releases {
		for _, object := range release.Objects {
			if at := slices.IndexFunc(examined, func(api kube.API) bool { return api.GroupKind() == object.GVK().GroupKind() }); at >= 0 {
				name := nameIn(release, object)
				if !examined[at].Namespaced {
					name.Namespace = ""
				}
				add(s.cluster.Get(examined[at].GroupKind(), name.Namespace, name.Name))
			}
		}
	}
	for _, workload := range s.Workloads {
		if endOf(workload.Object, nil) == "" {
			add(workload.Object)
		}
		if namespace := workload.GetNamespace(); !slices.Contains(namespaces, "") && !slices.Contains(namespaces, namespace) {
			add(s.leadingTo(workload)...)
		}
	}
	return objects
}

// routeBackends are the paths at which each kind of route names Services.
var routeBackends = []struct {
	kind  schema.GroupKind
	paths string
}{
	{
		schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"},
		"[spec.defaultBackend.service.name,spec.rules.#.http.paths.#.backend.service.name]",
	},
	{schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "HTTPRoute"}, "spec.rules.#.backendRefs.#.name"},
	{schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "GRPCRoute"}, "spec.rules.#.backendRefs.#.name"},
}

// leadingTo returns a workload's autoscalers, its Services, and the routes to those.
func (s *Selection) leadingTo(workload Workload) (objects []kube.Object) {
	namespace, template := workload.GetNamespace(), kube.TemplateOf(workload.Object)
	if template == nil || workload.Name().Kind == jobKind.Kind || workload.Name().Kind == cronJobKind.Kind {
		return nil
	}
	for _, autoscaler := range cluster.List[autoscalingv2.HorizontalPodAutoscaler](s.cluster, namespace) {
		if connect.ScaleTarget(autoscaler).Object() == workload.Name() {
			objects = append(objects, autoscaler)
		}
	}
	var services []string
	for _, service := range cluster.List[corev1.Service](s.cluster, namespace) {
		selector := service.Spec.Selector
		selects := len(selector) > 0 && labels.SelectorFromValidatedSet(selector).Matches(labels.Set(template.Labels))
		// One that has the workload's name is meant for it, also if its selector is wrong.
		if selects || service.Name == workload.GetName() {
			objects, services = append(objects, service), append(services, `"`+service.Name+`"`)
		}
	}
	for _, route := range routeBackends {
		if len(services) == 0 {
			break
		}
		for _, object := range s.cluster.List(route.kind, namespace) {
			named := gjson.GetBytes(documentOf(object), route.paths).Raw
			if slices.ContainsFunc(services, func(name string) bool { return strings.Contains(named, name) }) {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// Owned returns the workloads that name an object as their owner, or that a named one owns through others.
func (s *Selection) Owned(owner finding.Object) (names []finding.Object) {
	for _, workload := range s.Workloads {
		if s.owners[workload.Name()] == owner {
			names = append(names, workload.Name())
			continue
		}
		for _, reference := range workload.GetOwnerReferences() {
			inScope := owner.Namespace == "" || owner.Namespace == workload.GetNamespace()
			if inScope && reference.Kind == owner.Kind && reference.Name == owner.Name {
				names = append(names, workload.Name())
			}
		}
	}
	return names
}
