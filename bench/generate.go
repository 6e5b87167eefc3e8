//go:build unix

package main

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
)

// shape describes a generated cluster. The same shape gives the same bytes.
type shape struct {
	nodes, pods, replicas, secrets int
}

const (
	addonNamespace = "addon"
	usualReplicas  = 10
	podsPerNode    = 30
	smallNodes     = 100
	namespaces     = 50
	secretBytes    = 250 << 10
	timestamp      = "2026-01-01T00:00:00Z"
)

type object = map[string]any

func usualShape(nodes int) shape {
	return shape{nodes: nodes, pods: nodes * podsPerNode, replicas: usualReplicas}
}

func (s shape) String() string { return fmt.Sprintf("%d nodes, %d pods", s.nodes, s.pods) }

// write writes the cluster as a YAML stream in which each document is a line of JSON.
func (s shape) write(to io.Writer) (err error) {
	out := bufio.NewWriter(to)
	encoder := json.NewEncoder(out)
	emit := func(kind string, content object) {
		content["apiVersion"], content["kind"] = "v1", kind
		if _, _ = out.WriteString("---\n"); err == nil { // The encoder meets the same error.
			err = encoder.Encode(content)
		}
	}
	emit("Namespace", object{"metadata": object{"name": addonNamespace}})
	for i := range namespaces {
		emit("Namespace", object{"metadata": object{"name": namespace(i)}})
	}
	for i := range s.nodes {
		emit("Node", node(i))
	}
	for i := range s.pods {
		emit("Pod", pod(i, i/s.replicas, i%s.nodes))
	}
	release := make([]byte, secretBytes)
	for i := range s.secrets {
		_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(release) // It never fails.
		emit("Secret", object{
			"metadata": object{"name": fmt.Sprint("sh.helm.release.v1.app.v", i), "namespace": namespace(i)},
			"type":     "helm.sh/release.v1", "data": object{"release": base64.StdEncoding.EncodeToString(release)},
		})
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func namespace(index int) string { return fmt.Sprintf("team-%02d", index%namespaces) }

// node is in one of three zones. One in twenty is tainted.
func node(index int) object {
	name, taints := fmt.Sprint("node-", index), []any{}
	if index%20 == 19 {
		taints = append(taints, object{"key": "dedicated", "value": "batch", "effect": "NoSchedule"})
	}
	room := object{"cpu": "16", "memory": "64Gi", "ephemeral-storage": "100Gi", "pods": "110"}
	return object{
		"metadata": object{"name": name, "labels": object{
			"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
			"topology.kubernetes.io/zone": fmt.Sprint("zone-", index%3), "pool": fmt.Sprint("pool-", index%20),
		}},
		"spec": object{"taints": taints},
		"status": object{
			"capacity": room, "allocatable": room, "nodeInfo": object{"kubeletVersion": "v1.34.3"},
			"conditions": []any{object{"type": "Ready", "status": "True"}},
		},
	}
}

type random struct{ *rand.Rand }

func (d random) hex(length int) string {
	var text strings.Builder
	for text.Len() < length {
		fmt.Fprintf(&text, "%016x", d.Uint64())
	}
	return text.String()[:length]
}

func (d random) uid() string {
	return strings.Join([]string{d.hex(8), d.hex(4), d.hex(4), d.hex(4), d.hex(12)}, "-")
}

// pod is a running pod of 6 to 8 KB. Replicas differ where real ones do: in name, node, token volume and status.
// Half of the workloads are hardened, 3% are privileged agents, and the rest set no security context.
func pod(index, workload, node int) object {
	shared, own := random{rand.New(rand.NewPCG(1, uint64(workload)))}, random{rand.New(rand.NewPCG(2, uint64(index)))}
	app, hash, profile, token := fmt.Sprint("app-", workload), shared.hex(10), shared.IntN(100), "kube-api-access-"+own.hex(5)
	hardened, agent := profile < 50, profile >= 97

	var containers, statuses []any
	for _, name := range []string{app, "proxy"}[:1+shared.IntN(10)/7] {
		c := container(shared, name, namespace(workload), token, name == app)
		if hardened {
			c["securityContext"] = object{
				"allowPrivilegeEscalation": false, "capabilities": object{"drop": []any{"ALL"}}, "runAsNonRoot": true, "runAsUser": 1000,
			}
		} else if agent {
			c["securityContext"] = object{"privileged": true}
		}
		containers, statuses = append(containers, c), append(statuses, object{
			"name": name, "image": c["image"], "imageID": "registry.example/" + name + "@sha256:" + shared.hex(64),
			"containerID": "containerd://" + own.hex(64),
			"ready":       true, "started": true, "restartCount": 0, "lastState": object{},
			"state": object{"running": object{"startedAt": timestamp}},
		})
	}
	metadata := object{
		"name": fmt.Sprintf("%s-%s-%s%d",
			app, hash, own.hex(4), index%10), "generateName": app + "-" + hash + "-", "namespace": namespace(workload),
		"labels": object{
			"app.kubernetes.io/name": app, "app.kubernetes.io/managed-by": "Helm", "team": namespace(workload), "pod-template-hash": hash,
		},
		"annotations": object{"checksum/config": shared.hex(64), "prometheus.io/scrape": "true", "prometheus.io/port": "8080"},
		"ownerReferences": []any{object{
			"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app + "-" + hash, "uid": shared.uid(), "controller": true,
			"blockOwnerDeletion": true,
		}},
	}
	spec, status := podSpec(app, token, node), podStatus(index, node)
	spec["containers"], status["containerStatuses"] = containers, statuses
	if agent {
		spec["hostNetwork"], spec["hostPID"] = true, true
	}
	metadata["managedFields"] = []any{
		managed("kube-controller-manager", object{"f:metadata": fieldsOf(metadata, 2), "f:spec": fieldsOf(spec, 3)}),
		managed("kubelet", object{"f:status": fieldsOf(status, 3)}),
	}
	metadata["uid"], metadata["creationTimestamp"] = own.uid(), timestamp
	return object{"metadata": metadata, "spec": spec, "status": status}
}

func container(shared random, name, team, token string, serves bool) object {
	env, mounts := []any{}, []any{object{"name": token, "readOnly": true, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}}
	c := object{
		"name": name, "image": fmt.Sprintf("registry.example/%s/%s:1.%d", team, name, shared.IntN(30)), "imagePullPolicy": "IfNotPresent",
		"resources":              object{"requests": object{"cpu": "100m", "memory": "128Mi"}, "limits": object{"memory": "512Mi"}},
		"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
	}
	settings := 1
	if serves {
		probe := object{
			"httpGet": object{"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "timeoutSeconds": 1, "periodSeconds": 10,
			"successThreshold": 1, "failureThreshold": 3,
		}
		c["ports"] = []any{object{"name": "http", "containerPort": 8080, "protocol": "TCP"}}
		c["livenessProbe"], c["readinessProbe"] = probe, probe
		settings, mounts = 4+shared.IntN(6), append(mounts, object{"name": "config", "mountPath": "/etc/app"})
	}
	for i := range settings {
		env = append(env, object{"name": fmt.Sprint("SETTING_", i), "value": shared.hex(16)})
	}
	c["env"], c["volumeMounts"] = env, mounts
	return c
}

func podSpec(app, token string, node int) object {
	var tolerations []any
	for _, condition := range []string{"not-ready", "unreachable"} {
		tolerations = append(tolerations, object{
			"key": "node.kubernetes.io/" + condition, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300,
		})
	}
	return object{
		"nodeName": fmt.Sprint("node-", node), "serviceAccountName": "default", "serviceAccount": "default", "restartPolicy": "Always",
		"dnsPolicy": "ClusterFirst", "terminationGracePeriodSeconds": 30, "schedulerName": "default-scheduler", "securityContext": object{},
		"enableServiceLinks": true, "priority": 0, "preemptionPolicy": "PreemptLowerPriority", "tolerations": tolerations,
		"volumes": []any{
			object{"name": "config", "configMap": object{"name": app, "defaultMode": 420}},
			object{"name": token, "projected": object{"defaultMode": 420, "sources": []any{
				object{"serviceAccountToken": object{"expirationSeconds": 3607, "path": "token"}},
				object{"configMap": object{"name": "kube-root-ca.crt", "items": []any{object{"key": "ca.crt", "path": "ca.crt"}}}},
				object{
					"downwardAPI": object{
						"items": []any{
							object{"path": "namespace", "fieldRef": object{"apiVersion": "v1", "fieldPath": "metadata.namespace"}},
						},
					},
				},
			}}},
		},
	}
}

func podStatus(index, node int) object {
	var conditions []any
	for _, kind := range []string{"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"} {
		conditions = append(conditions, object{"type": kind, "status": "True", "lastProbeTime": nil, "lastTransitionTime": timestamp})
	}
	podIP, hostIP := fmt.Sprintf("198.18.%d.%d", index/250%256, index%250+1), fmt.Sprint("192.0.2.", node%250+1)
	return object{
		"phase": "Running", "qosClass": "Burstable", "startTime": timestamp, "conditions": conditions,
		"podIP": podIP, "podIPs": []any{object{"ip": podIP}}, "hostIP": hostIP, "hostIPs": []any{object{"ip": hostIP}},
	}
}

func managed(manager string, fields object) object {
	return object{
		"manager": manager, "operation": "Update", "apiVersion": "v1", "time": timestamp, "fieldsType": "FieldsV1", "fieldsV1": fields,
	}
}

// fieldsOf is the managedFields entry of a value, down to a depth.
func fieldsOf(value any, depth int) object {
	fields := object{}
	if members, isObject := value.(object); isObject && depth > 0 {
		for name, member := range members {
			fields["f:"+name] = fieldsOf(member, depth-1)
		}
	}
	items, _ := value.([]any)
	for _, item := range items {
		members, _ := item.(object)
		for _, key := range []string{"name", "type"} {
			if members[key] != nil && depth > 0 {
				fields[fmt.Sprintf("k:{%q:%q}", key, members[key])] = fieldsOf(members, depth-1)
			}
		}
	}
	return fields
}
