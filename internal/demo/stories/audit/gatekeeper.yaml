apiVersion: v1
kind: Node
metadata: {name: worker-1}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gatekeeper-audit, namespace: gatekeeper-system}
spec:
  selector: {matchLabels: &labels {gatekeeper.sh/operation: audit}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: manager
          image: registry.example/gatekeeper:v3.12.0
          args: [--operation=audit, --audit-chunk-size=500]
          resources: {requests: {memory: 150Mi}, limits: {memory: 512Mi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: gatekeeper-audit-5d8f7-x2k4q
  namespace: gatekeeper-system
  labels: {gatekeeper.sh/operation: audit}
spec:
  nodeName: worker-1
  containers:
    - name: manager
      image: registry.example/gatekeeper:v3.12.0
      args: [--operation=audit, --audit-chunk-size=500]
      resources: {requests: {memory: 150Mi}, limits: {memory: 512Mi}}
status:
  phase: Running
  containerStatuses:
    - name: manager
      ready: true
      restartCount: 4
      state: {running: {}}
      lastState: {terminated: {reason: OOMKilled, exitCode: 137}}
