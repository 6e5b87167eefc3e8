//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// thresholdRate is the pods a second that Kubernetes' own benchmark of topology spread asks of the scheduler.
// A slower peer, as on a small machine, counts as this fast.
const thresholdRate = 85

func spreadDeployment(replicas int) *appsv1.Deployment {
	labels := map[string]string{"app": "spread"}
	selector := &metav1.LabelSelector{MatchLabels: labels}
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("500Mi")}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: "spread"},
		Spec: appsv1.DeploymentSpec{Replicas: new(int32(replicas)), Selector: selector, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{
				Containers: []corev1.Container{
					{Name: "app", Image: "registry.example/app:1", Resources: corev1.ResourceRequirements{Requests: requests}},
				},
				TopologySpreadConstraints: []corev1.TopologySpreadConstraint{
					{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector},
				},
			},
		}},
	}
}

// measureSpread sets loading aside by taking off the cost of the same check with one replica.
func measureSpread(w *workspace) ([]figure, error) {
	s, replicas := shape{nodes: *spreadNodes, pods: *spreadPods, replicas: usualReplicas}, max(*spreadReplicas, 2)
	one, oneErr := w.checkSpread(s, 1)
	all, allErr := w.checkSpread(s, replicas)
	if err := errors.Join(oneErr, allErr); err != nil {
		return nil, err
	}
	if all.cpu <= one.cpu {
		return nil, errors.New("the replicas took less time than the noise in loading; raise -spread-replicas")
	}
	peerRate, err := w.realSchedulerRate(s, replicas)
	if err != nil {
		return nil, err
	}
	ownRate := float64(replicas-1) / (all.cpu - one.cpu).Seconds()
	return []figure{{
		work: fmt.Sprintf("%d replicas on %s", replicas, s), own: fmt.Sprintf("%.0f pods/s",
			ownRate), peer: fmt.Sprintf("kube-scheduler: %.0f pods/s", peerRate),
		value: ownRate / max(peerRate, thresholdRate), unit: "x", bound: 10, atLeast: true,
	}}, nil
}

func (w *workspace) checkSpread(s shape, replicas int) (measurement, error) {
	path := filepath.Join(w.scratch, "spread.json")
	text, err := json.Marshal(spreadDeployment(replicas))
	if err := errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
		return measurement{}, err
	}
	r, err := w.check(path, s, asStream)
	if err != nil {
		return measurement{}, err
	}
	counts, err := r.placed()
	if err == nil && !slices.Equal(counts, []int{replicas}) {
		err = fmt.Errorf("willrun placed %v of %d pods", counts, replicas)
	}
	return r.measurement, err
}

// realSchedulerRate starts the scheduler once all pods wait, so that nothing but the API server holds it back.
// The time runs from the first binding to the last.
func (w *workspace) realSchedulerRate(s shape, replicas int) (float64, error) {
	stream, streamErr := w.cluster(s, asStream)
	program, programErr := controlplane.Tool("kube-scheduler")
	if err := errors.Join(streamErr, programErr); err != nil {
		return 0, err
	}
	plane, err := controlplane.Start(controlplane.Options{
		APIServerOnly: true, APIServerArgs: []string{"--disable-admission-plugins", "ServiceAccount"},
	})
	if err != nil {
		return 0, err
	}
	defer plane.Stop()
	ctx, stop := context.WithTimeout(context.Background(), 30*time.Minute)
	defer stop()
	if err := populate(ctx, plane, stream, replicas); err != nil {
		return 0, err
	}
	bindings, err := plane.Client.CoreV1().Pods(addonNamespace).Watch(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
	if err != nil {
		return 0, err
	}
	defer bindings.Stop()
	scheduler := exec.CommandContext(ctx, program, "--kubeconfig", plane.Kubeconfig, "--leader-elect=false",
		"--bind-address", "127.0.0.1", "--secure-port", "0", "--kube-api-qps", "5000", "--kube-api-burst", "5000")
	if err := scheduler.Start(); err != nil {
		return 0, err
	}
	defer func() {
		stop()
		_ = scheduler.Wait() // It was killed.
	}()
	var first time.Time
	bound := 0
	for event := range bindings.ResultChan() {
		if event.Type != watch.Added {
			continue
		}
		if bound++; bound == 1 {
			first = time.Now()
		} else if bound == replicas {
			return float64(replicas-1) / time.Since(first).Seconds(), nil
		}
	}
	return 0, fmt.Errorf("kube-scheduler was seen to place %d of %d pods", bound, replicas)
}

// populate stores a generated cluster, and the Deployment's pods.
func populate(ctx context.Context, plane *controlplane.ControlPlane, stream string, replicas int) error {
	var requests errgroup.Group
	requests.SetLimit(8)
	err := eachObject(stream, func(object []byte) error {
		kind := gjson.GetBytes(object, "kind").Str
		request := plane.Client.CoreV1().RESTClient().Post().SetHeader("Content-Type", "application/json").Body(slices.Clone(object))
		switch kind {
		case "Namespace":
			return request.Resource("namespaces").Do(ctx).Error()
		case "Node":
			request = request.Resource("nodes")
		default:
			request = request.Namespace(gjson.GetBytes(object, "metadata.namespace").Str).Resource("pods")
		}
		requests.Go(func() error { return request.Do(ctx).Error() })
		return nil
	})
	template := spreadDeployment(replicas).Spec.Template
	for i := range replicas {
		requests.Go(func() error {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("spread-", i), Labels: template.Labels}, Spec: template.Spec}
			_, err := plane.Client.CoreV1().Pods(addonNamespace).Create(ctx, pod, metav1.CreateOptions{})
			return err
		})
	}
	return errors.Join(err, requests.Wait())
}
