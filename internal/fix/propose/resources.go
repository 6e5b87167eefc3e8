package propose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/remedy"
)

// sized are the resources that a container can be given a guess for, with the guesses.
var sized = []struct {
	name           corev1.ResourceName
	request, limit string
}{{corev1.ResourceCPU, "100m", "500m"}, {corev1.ResourceMemory, "128Mi", "512Mi"}, {corev1.ResourceEphemeralStorage, "128Mi", "1Gi"}}

// bounds are what a namespace asks of one resource of each container. A nil quantity is no bound.
type bounds struct {
	needsRequest, needsLimit        bool
	least, most, mostRequest, ratio *resource.Quantity
	defaultRequest, defaultLimit    *resource.Quantity
}

func quantityIn(list corev1.ResourceList, name corev1.ResourceName) *resource.Quantity {
	if quantity, found := list[name]; found {
		return &quantity
	}
	return nil
}

func first(quantities ...*resource.Quantity) *resource.Quantity {
	for _, quantity := range quantities {
		if quantity != nil {
			return quantity
		}
	}
	return nil
}

func atMost(value, bound *resource.Quantity) *resource.Quantity {
	if value != nil && bound != nil && value.Cmp(*bound) > 0 {
		return bound
	}
	return value
}

func atLeast(value, bound *resource.Quantity) *resource.Quantity {
	if value != nil && bound != nil && value.Cmp(*bound) < 0 {
		return bound
	}
	return value
}

// quotaRequires reports whether a finding says that a quota demands one of the resources of every container.
func (w *workload) quotaRequires(names ...corev1.ResourceName) bool {
	isNamed := func(name corev1.ResourceName) bool { return slices.Contains(names, name) }
	return slices.ContainsFunc(w.Findings, func(found finding.Finding) bool {
		return found.Object == w.Name && slices.ContainsFunc(found.Required, isNamed)
	})
}

// bounds takes in every LimitRange of the namespace, since the new amounts must also meet those that the old ones did.
func (w *workload) bounds(name corev1.ResourceName) (b bounds) {
	// A quota demands only these two of every container.
	if name == corev1.ResourceCPU || name == corev1.ResourceMemory {
		b.needsRequest, b.needsLimit = w.quotaRequires(name, "requests."+name), w.quotaRequires("limits."+name)
	}
	for _, limits := range cluster.List[corev1.LimitRange](w.Cluster, w.Name.Namespace) {
		for _, item := range limits.Spec.Limits {
			if item.Type != corev1.LimitTypePersistentVolumeClaim {
				b.narrow(item, name)
			}
		}
	}
	return b
}

func (b *bounds) narrow(item corev1.LimitRangeItem, name corev1.ResourceName) {
	least, most, ratio := quantityIn(item.Min, name), quantityIn(item.Max, name), quantityIn(item.MaxLimitRequestRatio, name)
	b.needsRequest = b.needsRequest || first(least, ratio) != nil
	b.needsLimit = b.needsLimit || first(most, ratio) != nil
	if item.Type != corev1.LimitTypeContainer {
		return
	}
	b.least = atLeast(first(least, b.least), b.least)
	b.most = atMost(first(most, b.most), b.most)
	b.ratio = first(b.ratio, ratio)
	b.defaultRequest = first(b.defaultRequest, quantityIn(item.DefaultRequest, name))
	b.defaultLimit = first(b.defaultLimit, quantityIn(item.Default, name))
}

// fit returns the request and the limit to write, of which nil is none.
func (b bounds) fit(request, limit, guessedRequest, guessedLimit *resource.Quantity) (_, _ *resource.Quantity) {
	if request == nil && b.needsRequest && first(limit, b.defaultRequest) == nil {
		request = guessedRequest
	}
	if limit == nil && b.needsLimit && b.defaultLimit == nil {
		// A limit alone would be taken for the request too.
		request = first(request, b.defaultRequest, guessedRequest)
		limit = atLeast(guessedLimit, request)
	}
	request = atMost(atMost(atLeast(request, b.least), b.most), b.mostRequest)
	limit = atMost(atLeast(limit, b.least), b.most)
	if limit == nil && atLeast(b.defaultLimit, request) != b.defaultLimit {
		limit = request
	}
	if ceiling := first(limit, b.defaultLimit); b.ratio != nil && ceiling != nil && !b.ratio.IsZero() && request != nil {
		// The request goes up, since a lower limit could kill it.
		floor := math.Ceil(float64(ceiling.MilliValue()) / b.ratio.AsApproximateFloat64())
		if ceiling.Format == resource.BinarySI {
			floor = math.Ceil(floor/1000/(1<<20)) * 1000 * (1 << 20)
		}
		request = atLeast(request, resource.NewMilliQuantity(int64(floor), ceiling.Format))
	}
	return atMost(request, limit), limit
}

// resized fits each container's resources to the namespace's bounds, as narrow changes them.
func (w *workload) resized(reason string, narrow func(corev1.ResourceName, *bounds)) []remedy.Remedy {
	var set, costs, lowered words
	write := func(list *corev1.ResourceList, what string, name corev1.ResourceName, value *resource.Quantity) {
		old := quantityIn(*list, name)
		switch {
		case value == nil || old != nil && old.Cmp(*value) == 0:
			return
		case old == nil:
			costs.add("The amounts are a starting point: set them from what the pods really use.")
		case old.Cmp(*value) > 0:
			lowered.add(fmt.Sprintf("a %s %s of %s", name, what, old))
		}
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = *value
		set.add(fmt.Sprintf("a %s %s of %s", name, what, value))
	}
	goals := w.Changed(func(pod *corev1.PodTemplateSpec) {
		for _, size := range sized {
			b := w.bounds(size.name)
			narrow(size.name, &b)
			guessedRequest, guessedLimit := resource.MustParse(size.request), resource.MustParse(size.limit)
			for _, container := range containers(&pod.Spec) {
				own := &container.Resources
				request, limit := quantityIn(own.Requests, size.name), quantityIn(own.Limits, size.name)
				request, limit = b.fit(request, limit, &guessedRequest, &guessedLimit)
				write(&own.Requests, "request", size.name, request)
				write(&own.Limits, "limit", size.name, limit)
			}
		}
	})
	if len(lowered) > 0 {
		costs.add("It had "+lowered.String()+".", "With less it may be throttled or killed.")
	}
	return w.Propose("set "+set.String()+", for "+reason, strings.Join(costs, " "), goals)
}

func (w *workload) fitResources(found finding.Finding) []remedy.Remedy {
	if found.Code == finding.InvalidField && (!strings.Contains(found.Field, ".resources") || found.Stage != finding.Create) {
		return nil
	}
	reason := "the namespace's LimitRange"
	if found.Code == finding.QuotaNeedsResources {
		reason = "the namespace's quota"
	}
	return w.resized(reason, func(corev1.ResourceName, *bounds) {})
}

// maximum reads a constraint's bound for a resource, in the library's spelling or in Azure's.
func maximum(parameters map[string]any, name corev1.ResourceName) *resource.Quantity {
	for _, key := range []string{string(name), string(name) + "Limit"} {
		if quantity, err := resource.ParseQuantity(fmt.Sprint(parameters[key])); err == nil && quantity.Sign() > 0 {
			return &quantity
		}
	}
	return nil
}

func meetLimits(w *workload, reason string, parameters map[string]any) []remedy.Remedy {
	return w.resized(reason, func(name corev1.ResourceName, b *bounds) {
		if most := maximum(parameters, name); most != nil || name == corev1.ResourceMemory {
			b.needsLimit, b.most = true, atMost(first(most, b.most), b.most)
			if atMost(b.defaultLimit, most) != b.defaultLimit {
				b.defaultLimit = nil
			}
		}
	})
}

func meetRequests(w *workload, reason string, parameters map[string]any) []remedy.Remedy {
	return w.resized(reason, func(name corev1.ResourceName, b *bounds) {
		if name != corev1.ResourceEphemeralStorage {
			b.needsRequest, b.mostRequest = true, maximum(parameters, name)
		}
	})
}

func meetRequired(w *workload, reason string, parameters map[string]any) []remedy.Remedy {
	return w.resized(reason, func(name corev1.ResourceName, b *bounds) {
		for _, required := range texts(parameters["requests"]) {
			b.needsRequest = b.needsRequest || required == string(name)
		}
		for _, required := range texts(parameters["limits"]) {
			b.needsLimit = b.needsLimit || required == string(name)
		}
	})
}
