apiVersion: v1
kind: Namespace
metadata:
  name: flux-system
---
apiVersion: v1
kind: Node
metadata:
  name: aks-pool-0
  labels: {kubernetes.io/hostname: aks-pool-0, kubernetes.io/os: linux}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.34.3, operatingSystem: linux}
  conditions: [{type: Ready, status: "True"}]
