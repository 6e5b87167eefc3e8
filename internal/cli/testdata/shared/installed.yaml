# A Deployment that runs, as a cluster holds it. Scripts replace the comments.
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: addon}
spec:
  replicas: 1
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      #pod
      containers:
      - {name: main, image: "registry.example/agent:1", resources: {}}
#deployment-status
---
apiVersion: v1
kind: Pod
metadata:
  name: agent-5d9-a
  namespace: addon
  creationTimestamp: "2024-05-01T09:00:00Z"
  labels: {app: agent}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: agent-5d9, uid: "1", controller: true}]
spec:
      nodeName: node-a
      #pod
      containers:
      - {name: main, image: "registry.example/agent:1", resources: {}}
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2024-05-01T09:00:05Z"}]
  containerStatuses:
  - {name: main, ready: true, restartCount: 0, state: {running: {startedAt: "2024-05-01T09:00:05Z"}}, lastState: {}}
---
apiVersion: v1
kind: Namespace
metadata: {name: addon, labels: {}}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a, kubernetes.io/arch: arm64}
spec: {} # node-a
status:
  allocatable: {cpu: "2", memory: 4Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
  # The latest time in a snapshot is its present.
  conditions: [{type: Ready, status: 'True', lastHeartbeatTime: "2024-05-01T09:30:00Z"}]
#more
