//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

var claimReplicas = flag.Int("claim-replicas", 1000, "replicas of the StatefulSet in the row claims")

// writeObjects writes a stream in which each document is a line of JSON.
func (w *workspace) writeObjects(name string, objects []object) (path string, err error) {
	path = filepath.Join(w.scratch, name)
	return path, writeFile(path, func(to io.Writer) error {
		for _, content := range objects {
			text, err := json.Marshal(content)
			if err == nil {
				_, err = fmt.Fprintf(to, "---\n%s\n", text)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func typed(apiVersion, kind string, content object) object {
	content["apiVersion"], content["kind"] = apiVersion, kind
	return content
}

// storageCluster has a class that provisions, or else one local volume for each replica on the untainted nodes.
func storageCluster(nodes, replicas int, local bool) (objects []object) {
	var hosts []string
	for i := range nodes {
		objects = append(objects, typed("v1", "Node", node(i)))
		if i%20 != 19 {
			hosts = append(hosts, fmt.Sprint("node-", i))
		}
	}
	class := object{"metadata": object{"name": "data"}, "provisioner": "disks.example", "volumeBindingMode": "WaitForFirstConsumer"}
	objects = append(objects,
		typed("v1", "Namespace", object{"metadata": object{"name": addonNamespace}}), typed("storage.k8s.io/v1", "StorageClass", class))
	if !local {
		return objects
	}
	class["provisioner"] = "kubernetes.io/no-provisioner"
	for i := range replicas {
		onHost := object{"key": "kubernetes.io/hostname", "operator": "In", "values": []any{hosts[i%len(hosts)]}}
		objects = append(objects, typed("v1", "PersistentVolume", object{
			"metadata": object{"name": fmt.Sprint("disk-", i)},
			"spec": object{
				"storageClassName": "data", "capacity": object{"storage": "10Gi"}, "accessModes": []any{"ReadWriteOnce"},
				"local":        object{"path": fmt.Sprint("/mnt/disk-", i)},
				"nodeAffinity": object{"required": object{"nodeSelectorTerms": []any{object{"matchExpressions": []any{onHost}}}}},
			},
		}))
	}
	return objects
}

func statefulSet(replicas int) object {
	labels := object{"app": "db"}
	claim := object{
		"storageClassName": "data", "accessModes": []any{"ReadWriteOnce"}, "resources": object{"requests": object{"storage": "5Gi"}},
	}
	return typed("apps/v1", "StatefulSet", object{"metadata": object{"name": "db"}, "spec": object{
		"replicas": replicas, "serviceName": "db", "selector": object{"matchLabels": labels},
		"volumeClaimTemplates": []any{object{"metadata": object{"name": "data"}, "spec": claim}},
		"template": object{"metadata": object{"labels": labels}, "spec": object{"containers": []any{object{
			"name": "db", "image": "registry.example/db:1", "resources": object{"requests": object{"cpu": "100m", "memory": "256Mi"}},
			"volumeMounts": []any{object{"name": "data", "mountPath": "/data"}},
		}}}},
	}})
}

// measureClaims lets the cluster grow with the StatefulSet, and also keeps it at 100 nodes.
func measureClaims(w *workspace) (figures []figure, err error) {
	replicas := *claimReplicas
	for _, volumes := range []string{"local", "provisioned"} {
		for _, nodes := range [][2]int{{smallNodes, smallNodes}, {replicas / 10, replicas}} {
			tenth, tenthErr := w.checkClaims(nodes[0], replicas/10, volumes == "local")
			all, allErr := w.checkClaims(nodes[1], replicas, volumes == "local")
			if err := errors.Join(tenthErr, allErr); err != nil {
				return figures, err
			}
			work := fmt.Sprintf("%d replicas on %s volumes and %d nodes", replicas, volumes, nodes[1])
			figures = append(figures, cpuRatio(work, all, fmt.Sprintf("%d on %d nodes", replicas/10, nodes[0]), tenth, 12))
		}
	}
	return figures, nil
}

func (w *workspace) checkClaims(nodes, replicas int, local bool) (measurement, error) {
	cluster, clusterErr := w.writeObjects("storage.yaml", storageCluster(nodes, replicas, local))
	input := filepath.Join(w.scratch, "db.json")
	text, err := json.Marshal(statefulSet(replicas))
	if err := errors.Join(clusterErr, err, os.WriteFile(input, text, 0o600)); err != nil {
		return measurement{}, err
	}
	r, err := w.willrun("check", input, "--snapshot", cluster)
	if err != nil {
		return measurement{}, err
	}
	counts, err := r.placed()
	if err == nil && !slices.Equal(counts, []int{replicas}) {
		err = fmt.Errorf("willrun placed %v of %d pods", counts, replicas)
	}
	return r.measurement, err
}
