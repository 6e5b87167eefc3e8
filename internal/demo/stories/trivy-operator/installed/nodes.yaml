apiVersion: v1
kind: Node
metadata:
  name: control-1
  labels: {kubernetes.io/hostname: control-1, kubernetes.io/os: linux}
spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: ingress-1
  labels: {kubernetes.io/hostname: ingress-1, kubernetes.io/os: linux}
spec: {taints: [{key: ingress, effect: NoSchedule}]}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1, kubernetes.io/os: linux}
spec: {}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2, kubernetes.io/os: linux}
spec: {}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
