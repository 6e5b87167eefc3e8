# A cluster whose only node takes no ordinary pod.
apiVersion: v1
kind: Namespace
metadata: {name: addon}
---
apiVersion: v1
kind: Node
metadata:
  name: system-1
  labels: {kubernetes.io/hostname: system-1, kubernetes.io/os: linux, kubernetes.io/arch: amd64}
spec:
  taints: [{key: CriticalAddonsOnly, value: "true", effect: NoSchedule}]
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.34.3}
