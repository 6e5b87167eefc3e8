package connect_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules/connect"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var serviceSeeds = flag.Uint64("services", 120, "how many Services to compare with the real EndpointSlice controller")

// servicesPerWorkload keeps the pods few.
const servicesPerWorkload = 10

func oneOf[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

// randomWorkload has named ports in a container, a sidecar and an init container.
func randomWorkload(seed uint64, namespace string) kube.Object {
	r, name := rand.New(rand.NewPCG(seed, 1)), fmt.Sprint("w", seed)
	names := []string{"http", "grpc", "dns", "admin", "", ""}
	r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	container := func(i int) corev1.Container {
		protocol := oneOf(r, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP)
		port := corev1.ContainerPort{Name: names[i], ContainerPort: 8000 + int32(i), Protocol: protocol}
		return corev1.Container{Name: fmt.Sprint("c", i), Image: "app:1", Ports: []corev1.ContainerPort{port}}
	}
	sidecar := container(2)
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name, "tier": oneOf(r, "a", "b", "")}},
		Spec: corev1.PodSpec{
			NodeName: "worker", Containers: []corev1.Container{container(0), container(1)},
			InitContainers: []corev1.Container{sidecar, container(3)},
		},
	}
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"tier": "own"}}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	if seed%2 == 0 {
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: selector, Template: template}}
	}
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}}
}

func randomService(seed uint64, namespace string) *corev1.Service {
	r, workload := rand.New(rand.NewPCG(seed, 2)), fmt.Sprint("w", seed/servicesPerWorkload)
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("s", seed)}}
	service.Spec.Selector = oneOf(r, []map[string]string{
		{"app": workload}, {"app": workload}, {"app": workload}, {"app": workload}, {"app": workload + "x"},
		{"app": workload, "tier": oneOf(r, "a", "b", "", "own")},
		{appsv1.StatefulSetPodNameLabel: workload + oneOf(r, "-0", "-0", "-1")},
		{"app": workload, appsv1.PodIndexLabel: oneOf(r, "0", "1")},
	}...)
	spec := kube.TemplateOf(randomWorkload(seed/servicesPerWorkload, namespace)).Spec
	for i := range 1 + r.Int32N(2) {
		own := oneOf(r, slices.Concat(spec.Containers, spec.InitContainers)...).Ports[0]
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
			Name: fmt.Sprint("p", i), Port: 80 + i, Protocol: oneOf(r, own.Protocol, own.Protocol, own.Protocol, corev1.ProtocolUDP),
			TargetPort: intstr.Parse(oneOf(r, own.Name, own.Name, own.Name, own.Name, "dns", "8000")),
		})
	}
	return service
}

// startWorkloads returns a cluster that holds the workloads as they are stored, and none of the pods that have become ready.
func startWorkloads(t *testing.T, plane *controlplane.ControlPlane, namespace string) *cluster.Cluster {
	t.Helper()
	addresses := 0
	plane.AddNode(t, "worker", nil)
	plane.RunKubelet(t, func(pod *corev1.Pod) {
		addresses++
		pod.Status.PodIP = fmt.Sprintf("10.244.%d.%d", addresses/250, 1+addresses%250)
		pod.Status.PodIPs = []corev1.PodIP{{IP: pod.Status.PodIP}}
	})
	c, count := cluster.New("test"), int((*serviceSeeds+servicesPerWorkload-1)/servicesPerWorkload)
	for seed := range uint64(count) {
		var stored kube.Object
		var err error
		switch object := randomWorkload(seed, namespace).(type) {
		case *appsv1.StatefulSet:
			stored, err = plane.Client.AppsV1().StatefulSets(namespace).Create(t.Context(), object, metav1.CreateOptions{})
		case *appsv1.Deployment:
			stored, err = plane.Client.AppsV1().Deployments(namespace).Create(t.Context(), object, metav1.CreateOptions{})
		}
		if err != nil {
			t.Fatal(err)
		}
		c.Put(stored)
	}
	controlplane.Eventually(t, func(ctx context.Context) error {
		pods, err := plane.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err == nil && len(slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !kube.IsReady(&pod) })) < count {
			return errors.New("not all pods are ready")
		}
		return err
	})
	return c
}

// realFaults says what the controller's slices lack, as the fields that willrun should name.
func realFaults(service *corev1.Service, all []discoveryv1.EndpointSlice) (fields []string) {
	served := map[string]bool{}
	for _, slice := range all {
		if slice.Labels[discoveryv1.LabelServiceName] == service.Name && len(slice.Endpoints) > 0 {
			served["any"] = true
			for _, port := range slice.Ports {
				served[*port.Name] = true
			}
		}
	}
	if !served["any"] {
		return []string{"spec.selector"}
	}
	for i, port := range service.Spec.Ports {
		if !served[port.Name] {
			fields = append(fields, fmt.Sprintf("spec.ports[%d].targetPort", i))
		}
	}
	return fields
}

func TestServiceRulesAgreeWithTheEndpointSliceController(t *testing.T) {
	plane := controlplane.New(t, controlplane.Options{})
	namespace := plane.Namespace(t)
	c := startWorkloads(t, plane, namespace)
	var services []*corev1.Service
	for seed := range *serviceSeeds {
		written := randomService(seed, namespace)
		service, err := plane.Client.CoreV1().Services(namespace).Create(t.Context(), written, metav1.CreateOptions{})
		if err != nil {
			t.Fatal(err)
		}
		c.Put(service)
		services = append(services, service)
	}
	var made []discoveryv1.EndpointSlice
	// The pods were ready first, so a Service's first slice is its last.
	controlplane.Eventually(t, func(ctx context.Context) error {
		list, err := plane.Client.DiscoveryV1().EndpointSlices(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		} else if made = list.Items; len(made) < len(services) {
			return fmt.Errorf("%d of %d slices", len(made), len(services))
		}
		return nil
	})
	faulty := 0
	pass, install := connect.Rules.Begin(t.Context(), c, &surroundings.Surroundings{}, nil), &connect.Install{}
	for _, service := range services {
		said, err := pass.Check(finding.Connect, &connect.Subject{ID: cluster.IDOf(service), Object: service, Install: install})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, found := range said.Findings {
			got = append(got, found.Field)
		}
		want := realFaults(service, made)
		if faulty += min(len(want), 1); !slices.Equal(got, want) {
			t.Errorf("%s, which selects %v: willrun names %q, and the controller lacks %q", service.Name, service.Spec.Selector, got, want)
		}
	}
	if t.Logf("%d of %d Services lack endpoints", faulty, len(services)); faulty == 0 || faulty == len(services) {
		t.Error("the Services must be of both kinds")
	}
}
