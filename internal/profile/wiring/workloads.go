package wiring

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

var (
	deploymentKind = cluster.KindFor[appsv1.Deployment]()
	// serverKinds are the workloads that a controller runs as.
	serverKinds = []schema.GroupKind{deploymentKind, cluster.KindFor[appsv1.StatefulSet](), cluster.KindFor[appsv1.DaemonSet]()}
)

// templates returns the workloads of a namespace, with those that operators will make.
func (g *Graph) templates(namespace string) (workloads []kube.Object) {
	for _, kind := range append(slices.Clip(serverKinds), cluster.KindFor[batchv1.CronJob](), cluster.KindFor[batchv1.Job]()) {
		workloads = append(workloads, g.list(kind, namespace)...)
	}
	for _, origin := range g.input.Predicted {
		if namespace == "" || origin.ID.Namespace == namespace {
			if object := decode(origin); object != nil {
				workloads = append(workloads, object)
			}
		}
	}
	return workloads
}

// servers returns the workloads that could be controllers, with one pod for each image that none of those runs.
func (g *Graph) servers() []kube.Object {
	type serversKey struct{}
	return memo(g, serversKey{}, func() (servers []kube.Object) {
		seen, occupied := map[[2]string]bool{}, map[string]bool{}
		add := func(workload kube.Object) {
			servers = append(servers, workload)
			for _, container := range podSpecOf(workload).Containers {
				seen[[2]string{workload.GetNamespace(), profile.ImageName(container.Image)}] = true
			}
		}
		for _, kind := range serverKinds {
			for _, workload := range g.list(kind, "") {
				add(workload)
				occupied[workload.GetNamespace()] = true
			}
		}
		for _, object := range g.list(podKind, "") {
			pod, isPod := object.(*corev1.Pod)
			if !isPod || len(pod.Spec.Containers) == 0 || pod.DeletionTimestamp != nil {
				continue
			}
			// A workload's pod counts only where the workloads cannot be seen. What an operator has made outlives the operator.
			owner := metav1.GetControllerOfNoCopy(pod)
			standsAlone := owner == nil || owner.APIVersion == "v1" || owner.APIVersion == "apps/v1" && !occupied[pod.Namespace]
			if standsAlone && !seen[[2]string{pod.Namespace, profile.ImageName(pod.Spec.Containers[0].Image)}] {
				add(pod)
			}
		}
		return servers
	})
}

func podSpecOf(workload kube.Object) *corev1.PodSpec {
	if template := kube.TemplateOf(workload); template != nil {
		return &template.Spec
	}
	return &corev1.PodSpec{}
}

func accountOf(workload kube.Object) account {
	spec := podSpecOf(workload)
	return account{workload.GetNamespace(), cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, "default")}
}

func isScaledToZero(workload kube.Object) bool {
	var replicas *int32
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		replicas = workload.Spec.Replicas
	case *appsv1.StatefulSet:
		replicas = workload.Spec.Replicas
	}
	return replicas != nil && *replicas == 0
}

func hasImage(workload kube.Object, fits func(image string) bool) bool {
	return slices.ContainsFunc(podSpecOf(workload).Containers, func(container corev1.Container) bool { return fits(container.Image) })
}

// runs reports whether a workload has such an image.
func (g *Graph) runs(fits func(image string) bool) bool {
	return slices.ContainsFunc(g.servers(), func(workload kube.Object) bool { return hasImage(workload, fits) })
}

func (g *Graph) othersRun(operator *profile.Operator) bool {
	type othersKey struct{ *profile.Operator }
	return memo(g, othersKey{operator}, func() bool { return g.runs(operator.Controller.IsOther) })
}

// instance is a workload that runs an add-on.
type instance struct {
	*profile.Instance
	workload kube.Object
}

func (g *Graph) instances(operator *profile.Operator) []instance {
	type instancesKey struct{ *profile.Operator }
	return memo(g, instancesKey{operator}, func() (instances []instance) {
		for _, workload := range g.servers() {
			if recognised := operator.Recognise(g.view, workload); recognised != nil {
				instances = append(instances, instance{recognised, workload})
			}
		}
		return instances
	})
}

// watchOf gives a gap if the instance's settings cannot be read.
func (c *checker) watchOf(i instance, kind string) (watch profile.Watch, isKnown bool) {
	type watchKey struct {
		*profile.Instance
		kind string
	}
	type answer struct {
		watch profile.Watch
		err   error
	}
	known := memo(c.Graph, watchKey{i.Instance, kind}, func() (a answer) {
		a.watch, a.err = i.Watch(kind)
		return a
	})
	if known.err != nil {
		c.addGap(finding.Gap{
			Code: finding.ProfileUndecided, Subject: i.Object, What: "what " + i.Object.String() + " watches", Why: known.err.Error(),
		})
	}
	return known.watch, known.err == nil
}

// home returns the namespace in which the object's controller looks for what a cluster-wide object names, or "".
func (c *checker) home() string {
	var homes []string
	for _, operator := range c.operatorsOf(c.id.GroupKind) {
		if !operator.Controls(c.id.GroupKind) {
			continue
		}
		for _, i := range c.instances(operator) {
			watch, _ := c.watchOf(i, c.id.Kind)
			homes = append(homes, watch.Home)
		}
	}
	if homes = slices.Compact(homes); len(homes) != 1 {
		return ""
	}
	return homes[0]
}
