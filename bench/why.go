//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var (
	whyWorkloads  = flag.Int("why-workloads", 2000, "workloads in the row why")
	liveWorkloads = flag.Int("live-workloads", 400, "workloads in the row why-live")
)

const (
	pendingOneIn = 5
	latency      = 50 * time.Millisecond
)

// installedCluster has 100 nodes. Half of its workloads share a namespace, and the rest come in namespaces of four.
func installedCluster(workloads int) (objects []object) {
	for i := range smallNodes {
		objects = append(objects, typed("v1", "Node", node(i)))
	}
	seen := map[string]bool{}
	for i := range workloads {
		namespace := "shared"
		if i%2 == 1 {
			namespace = fmt.Sprint("team-", i/8)
		}
		if !seen[namespace] {
			seen[namespace] = true
			objects = append(objects, typed("v1", "Namespace", object{"metadata": object{"name": namespace}}))
		}
		objects = append(objects, installedWorkload(i, namespace)...)
	}
	return objects
}

// installedWorkload is a Deployment of two pods with its Service, account, ConfigMap and Secret. One in five fits no node.
func installedWorkload(index int, namespace string) []object {
	name, isPending := fmt.Sprint("app-", index), index%pendingOneIn == 0
	labels, podLabels, cpu, ready := object{"app": name}, object{"app": name, "pod-template-hash": "5d8c7"}, "50m", 2
	if isPending {
		cpu, ready = "64", 0
	}
	named := func(name, ownerKind, owner string) object {
		metadata := object{"name": name, "namespace": namespace, "labels": podLabels}
		if owner != "" {
			metadata["ownerReferences"] = []any{
				object{"apiVersion": "apps/v1", "kind": ownerKind, "name": owner, "uid": owner, "controller": true},
			}
		}
		return metadata
	}
	podSpec := func() object {
		return object{"serviceAccountName": name, "containers": []any{object{
			"name": "app", "image": "registry.example/" + name + ":1", "resources": object{"requests": object{"cpu": cpu}},
			"ports":   []any{object{"name": "http", "containerPort": 8080}},
			"envFrom": []any{object{"configMapRef": object{"name": name}}, object{"secretRef": object{"name": name}}},
		}}}
	}
	spec := func(labels object) object {
		template := object{"metadata": object{"labels": labels}, "spec": podSpec()}
		return object{"replicas": 2, "selector": object{"matchLabels": labels}, "template": template}
	}
	set := name + "-5d8c7"
	objects := []object{
		typed("v1", "ServiceAccount", object{"metadata": named(name, "", "")}),
		typed("v1", "ConfigMap", object{"metadata": named(name, "", ""), "data": object{"MODE": "plain"}}),
		typed("v1", "Secret", object{"metadata": named(name, "", ""), "stringData": object{"TOKEN": "token-of-" + name}}),
		typed("v1", "Service", object{"metadata": named(name, "", ""), "spec": object{
			"clusterIP": "None", "selector": labels, "ports": []any{object{"port": 80, "targetPort": "http"}},
		}}),
		typed("apps/v1", "Deployment", object{"metadata": named(name, "", ""), "spec": spec(labels), "status": object{
			"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": ready, "availableReplicas": ready,
		}}),
		typed("apps/v1", "ReplicaSet", object{"metadata": named(set, "Deployment", name), "spec": spec(podLabels)}),
	}
	for replica := range 2 {
		spec, condition := podSpec(), object{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
		status := object{"phase": "Pending", "conditions": []any{condition}}
		if !isPending {
			spec["nodeName"] = fmt.Sprint("node-", (2*index+replica)%smallNodes/20*20+(2*index+replica)%19)
			status = object{"phase": "Running", "conditions": []any{object{"type": "Ready", "status": "True"}}}
		}
		metadata := named(fmt.Sprint(set, "-", replica), "ReplicaSet", set)
		objects = append(objects, typed("v1", "Pod", object{"metadata": metadata, "spec": spec, "status": status}))
	}
	return objects
}

// checkBlocked fails unless the last report has every workload, and just the pending ones as blocked.
func (w *workspace) checkBlocked(workloads int) error {
	var report struct {
		Clusters []struct{ Workloads []struct{ Verdict string } }
	}
	text, err := os.ReadFile(w.output)
	if err := errors.Join(err, json.Unmarshal(text, &report)); err != nil {
		return err
	}
	verdicts := map[string]int{}
	for _, cluster := range report.Clusters {
		for _, workload := range cluster.Workloads {
			verdicts[workload.Verdict]++
		}
	}
	if blocked := (workloads + pendingOneIn - 1) / pendingOneIn; verdicts["blocked"] != blocked || verdicts["runs"] != workloads-blocked {
		return fmt.Errorf("the verdicts on %d workloads are %v", workloads, verdicts)
	}
	return nil
}

func measureWhy(w *workspace) ([]figure, error) {
	why := func(workloads int) (measurement, error) {
		cluster, err := w.writeObjects("installed.yaml", installedCluster(workloads))
		if err != nil {
			return measurement{}, err
		}
		m, err := w.measure(*willrun, "why", "-A", "--snapshot", cluster, "-o", "json")
		return m, errors.Join(err, w.checkBlocked(workloads))
	}
	tenth, tenthErr := why(*whyWorkloads / 10)
	all, allErr := why(*whyWorkloads)
	if err := errors.Join(tenthErr, allErr); err != nil {
		return nil, err
	}
	return []figure{cpuRatio(fmt.Sprintf("why -A on %d workloads", *whyWorkloads), all, "a tenth", tenth, 12)}, nil
}

// measureLiveWhy times the command by the clock, since it mostly waits.
func measureLiveWhy(w *workspace) ([]figure, error) {
	plane, err := controlplane.Start(controlplane.Options{APIServerOnly: true})
	if err != nil {
		return nil, err
	}
	defer plane.Stop()
	if err := install(plane, installedCluster(*liveWorkloads)); err != nil {
		return nil, err
	}
	var requests atomic.Int64
	kubeconfig, stop, err := plane.StartProxy(plane.Config, func(to http.ResponseWriter, r *http.Request, server http.Handler) {
		requests.Add(1)
		time.Sleep(latency)
		server.ServeHTTP(to, r)
	})
	if err != nil {
		return nil, err
	}
	defer stop()
	began := time.Now()
	m, err := w.measureOnce(exec.Command(*willrun, "why", "-A", "--kubeconfig", kubeconfig, "-o", "json"))
	took := time.Since(began)
	if err := errors.Join(err, w.checkBlocked(*liveWorkloads)); err != nil {
		return nil, err
	}
	inTurn := (time.Duration(requests.Load()) * latency).Seconds()
	return []figure{{
		work: fmt.Sprintf("live why -A on %d workloads, at %s a request", *liveWorkloads, latency), own: m.String(),
		peer: fmt.Sprintf("its %d requests in turn: %.0f s", requests.Load(), inTurn), value: took.Seconds(), unit: " s", bound: 10,
	}}, nil
}

// install stores the objects with their status, kind by kind, so that each finds what admission wants.
func install(plane *controlplane.ControlPlane, objects []object) error {
	client, err := dynamic.NewForConfig(plane.Config)
	if err != nil {
		return err
	}
	turns := [][]string{{"Namespace", "Node"}, {"ServiceAccount", "ConfigMap", "Secret", "Service"}, {"Deployment", "ReplicaSet", "Pod"}}
	for _, kinds := range turns {
		var requests errgroup.Group
		requests.SetLimit(8)
		for _, content := range objects {
			if slices.Contains(kinds, content["kind"].(string)) {
				requests.Go(func() error { return create(client, &unstructured.Unstructured{Object: content}) })
			}
		}
		if err := requests.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func create(client dynamic.Interface, wanted *unstructured.Unstructured) error {
	resource, _ := meta.UnsafeGuessKindToResource(wanted.GroupVersionKind())
	objects := client.Resource(resource).Namespace(wanted.GetNamespace())
	stored, err := objects.Create(context.Background(), wanted, metav1.CreateOptions{})
	if err != nil || wanted.Object["status"] == nil {
		return err
	}
	// The API server taints a new node as not ready.
	if stored.Object["status"] = wanted.Object["status"]; wanted.GetKind() == "Node" {
		stored.Object["spec"] = wanted.Object["spec"]
		_, err = objects.Update(context.Background(), stored, metav1.UpdateOptions{})
	} else {
		_, err = objects.UpdateStatus(context.Background(), stored, metav1.UpdateOptions{})
	}
	return err
}
