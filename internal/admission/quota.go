package admission

import (
	"cmp"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/kubernetes/pkg/quota/v1/install"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// quotaUsage does the quota controller's work: it keeps each quota's usage in step with the cluster.
type quotaUsage struct {
	cluster  *cluster.Cluster
	registry quota.Registry
	used     map[types.UID]corev1.ResourceList
}

func newQuotaUsage(c *cluster.Cluster) (*quotaUsage, error) {
	configuration, err := install.NewQuotaConfigurationForAdmission(c.Informers(), nil)
	if err != nil {
		return nil, err
	}
	usage := &quotaUsage{cluster: c, registry: generic.NewRegistry(configuration.Evaluators()), used: map[types.UID]corev1.ResourceList{}}
	// The cluster's own count includes objects that a snapshot lacks.
	if !c.Fetches() {
		for _, held := range cluster.List[corev1.ResourceQuota](c, "") {
			usage.used[held.UID] = held.Status.Used.DeepCopy()
		}
	}
	c.Watch(func(old, current kube.Object) {
		usage.account(old, quota.SubtractWithNonNegativeResult)
		usage.account(current, quota.Add)
	})
	return usage, nil
}

func (l *quotaUsage) evaluator(resource schema.GroupResource) quota.Evaluator {
	if l.registry.Get(resource) == nil {
		l.registry.Add(generic.NewObjectCountEvaluator(resource, nil, ""))
	}
	return l.registry.Get(resource)
}

func (l *quotaUsage) resourceOf(object kube.Object) schema.GroupResource {
	kind := object.GetObjectKind().GroupVersionKind()
	if builtIn, found := kube.LookupBuiltIn(kind); found {
		return builtIn.GroupVersionResource().GroupResource()
	}
	api, _ := l.cluster.API(kind)
	return api.GroupVersionResource().GroupResource()
}

// charge returns what an object counts against a quota.
func charge(evaluator quota.Evaluator, against *corev1.ResourceQuota, object kube.Object) corev1.ResourceList {
	if matches, err := evaluator.Matches(against, object); err != nil || !matches {
		return nil
	}
	usage, _ := evaluator.Usage(object) // It fails only on an object of another kind.
	return usage
}

// active lists a namespace's quotas with their limits in force, as their controller would have set them.
func (l *quotaUsage) active(namespace string) []corev1.ResourceQuota {
	if namespace == "" {
		return nil
	}
	var quotas []corev1.ResourceQuota
	for _, held := range cluster.List[corev1.ResourceQuota](l.cluster, namespace) {
		if _, known := l.used[held.UID]; !known && l.cluster.Fetches() {
			if stored, exists := l.cluster.Stored(kube.KindOf(held), namespace, held.Name).(*corev1.ResourceQuota); exists {
				l.used[held.UID] = stored.Status.Used.DeepCopy()
			}
		}
		active := *held
		active.Status = corev1.ResourceQuotaStatus{Hard: held.Spec.Hard, Used: l.used[held.UID]}
		quotas = append(quotas, active)
	}
	return quotas
}

func (l *quotaUsage) account(object kube.Object, apply func(used, amount corev1.ResourceList) corev1.ResourceList) {
	if object == nil {
		return
	}
	for _, active := range l.active(object.GetNamespace()) {
		amount := charge(l.evaluator(l.resourceOf(object)), &active, object)
		l.used[active.UID] = apply(active.Status.Used, quota.Mask(amount, quota.ResourceNames(active.Status.Used)))
	}
}

// count adds up the usage that is not yet counted, from the objects that the cluster holds.
func (l *quotaUsage) count(active *corev1.ResourceQuota, evaluator quota.Evaluator, kind schema.GroupKind) {
	limited := evaluator.MatchingResources(quota.ResourceNames(active.Status.Hard))
	uncounted := quota.Difference(limited, quota.ResourceNames(active.Status.Used))
	if len(uncounted) == 0 {
		return
	}
	used := corev1.ResourceList{}
	for _, name := range uncounted {
		used[name] = resource.Quantity{}
	}
	for _, object := range l.cluster.List(kind, active.Namespace) {
		used = quota.Add(used, quota.Mask(charge(evaluator, active, object), uncounted))
	}
	maps.Copy(used, active.Status.Used)
	l.used[active.UID], active.Status.Used = used, used
}

// CheckQuota runs the ResourceQuota plugin on an admitted object, for each quota in turn.
func (s *Server) CheckQuota(object, old kube.Object) Response {
	var response Response
	quotas := s.quota.active(object.GetNamespace())
	if len(quotas) == 0 {
		return response
	}
	kind, resource := object.GetObjectKind().GroupVersionKind(), s.quota.resourceOf(object)
	operation, previous := admission.Create, runtime.Object(nil)
	if old != nil {
		operation, previous = admission.Update, old
	}
	attributes := admission.NewAttributesRecord(object, previous, kind, object.GetNamespace(), object.GetName(),
		resource.WithVersion(kind.Version), "", operation, nil, false, Installer)
	evaluator := s.quota.evaluator(resource)
	for _, active := range quotas {
		s.quota.count(&active, evaluator, kind.GroupKind())
		required := evaluator.MatchingResources(quota.ResourceNames(active.Status.Hard))
		_, err := resourcequota.CheckRequest([]corev1.ResourceQuota{active}, attributes, evaluator, nil)
		for _, cause := range causes(err) {
			_, detail, _ := strings.Cut(cause, "quota: "+active.Name)
			if evaluator.Constraints(required, object) != nil {
				response.refuse(finding.QuotaNeedsResources, "spec.containers", "ResourceQuota %s refuses it: %s",
					active.Name, strings.TrimLeft(detail, ":, "))
				response.Findings[len(response.Findings)-1].Required = required
				if why := s.cluster.Unlisted(cluster.KindFor[corev1.LimitRange](), active.Namespace); why != "" {
					ranges := finding.Object{Kind: finding.ResourceKind, Namespace: active.Namespace, Name: "limitranges"}
					response.doubt(len(response.Findings)-1, ranges, "the defaults of a LimitRange in namespace "+active.Namespace, why)
				}
			} else {
				response.refuse(finding.QuotaExceeded, "", "ResourceQuota %s is exceeded: %s",
					active.Name, cmp.Or(strings.TrimLeft(detail, ":, "), cause))
			}
		}
	}
	return response
}
