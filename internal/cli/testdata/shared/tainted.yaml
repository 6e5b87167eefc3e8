apiVersion: v1
kind: Node
metadata:
  name: control
  labels: {kubernetes.io/hostname: control, kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: "true"}
spec:
  taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
status:
  allocatable: {cpu: "2", memory: 4Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu
  labels: {kubernetes.io/hostname: gpu, kubernetes.io/os: linux}
spec:
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
status:
  allocatable: {cpu: "2", memory: 4Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: worker
  labels: {kubernetes.io/hostname: worker, kubernetes.io/os: linux}
spec:
  taints: [{key: team, value: blue, effect: NoSchedule}]
status:
  allocatable: {cpu: "2", memory: 4Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Namespace
metadata: {name: addon}
