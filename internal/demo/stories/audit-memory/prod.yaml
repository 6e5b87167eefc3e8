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
kind: Namespace
metadata: {name: gatekeeper-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gatekeeper-audit, namespace: gatekeeper-system}
spec:
  selector: {matchLabels: {app: audit}}
  template:
    metadata: {labels: {app: audit}}
    spec:
      containers:
        - name: manager
          image: registry.example/gatekeeper:v3.12.0
          args: [--operation=audit, --audit-interval=360]
          resources: {requests: {memory: 150Mi}, limits: {memory: 512Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: gatekeeper-audit-7c9d6f5b4-m2x8k, namespace: gatekeeper-system, labels: {app: audit}}
spec:
  nodeName: worker-1
  containers:
    - name: manager
      image: registry.example/gatekeeper:v3.12.0
      args: [--operation=audit, --audit-interval=360]
      resources: {requests: {memory: 150Mi}, limits: {memory: 512Mi}}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
  containerStatuses:
    - name: manager
      ready: true
      restartCount: 4
      state: {running: {startedAt: "2023-10-04T10:28:00Z"}}
      lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: "2023-10-04T10:27:00Z"}}
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: hostaccess}
spec:
  crd:
    spec:
      names: {kind: HostAccess}
      validation: {openAPIV3Schema: {type: object, properties: {field: {type: string}}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package hostaccess
        violation[{"msg": msg}] {
          input.review.object.spec[input.parameters.field]
          msg := sprintf("%v is not allowed", [input.parameters.field])
        }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: HostAccess
metadata: {name: no-host-network}
spec: {parameters: {field: hostNetwork}}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: HostAccess
metadata: {name: no-host-processes}
spec: {parameters: {field: hostPID}}
