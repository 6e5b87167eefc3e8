# Three control nodes and an edge node with taints of the site's own, and two workers.
apiVersion: v1
kind: Node
metadata:
  name: control-1
  labels: {kubernetes.io/hostname: control-1, kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: is_control, value: "true", effect: NoSchedule}]
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: control-2
  labels: {kubernetes.io/hostname: control-2, kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: is_control, value: "true", effect: NoSchedule}]
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: control-3
  labels: {kubernetes.io/hostname: control-3, kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: ""}
spec:
  taints: [{key: is_control, value: "true", effect: NoSchedule}]
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: edge-1
  labels: {kubernetes.io/hostname: edge-1, kubernetes.io/os: linux}
spec:
  taints: [{key: is_edge, value: "true", effect: NoSchedule}]
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1, kubernetes.io/os: linux}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2, kubernetes.io/os: linux}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
