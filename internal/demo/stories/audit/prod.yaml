apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: hostprocesses}
spec:
  crd: {spec: {names: {kind: HostProcesses}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package hostprocesses
        violation[{"msg": msg}] {
          input.review.object.spec.hostPID
          msg := "the pod sees the processes of its node"
        }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: HostProcesses
metadata: {name: no-host-processes}
spec:
  enforcementAction: deny
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: memorylimits}
spec:
  crd: {spec: {names: {kind: MemoryLimits}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package memorylimits
        violation[{"msg": msg}] {
          container := input.review.object.spec.containers[_]
          not container.resources.limits.memory
          msg := sprintf("container %v has no memory limit", [container.name])
        }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: MemoryLimits
metadata: {name: memory-is-limited}
spec:
  enforcementAction: dryrun
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: pinnedimages}
spec:
  crd: {spec: {names: {kind: PinnedImages}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package pinnedimages
        violation[{"msg": msg}] {
          image := input.review.object.spec.containers[_].image
          endswith(image, ":latest")
          msg := sprintf("%v is not pinned", [image])
        }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: PinnedImages
metadata: {name: no-latest-tag}
spec:
  enforcementAction: deny
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
---
apiVersion: v1
kind: Node
metadata: {name: worker-1}
status: {nodeInfo: {kubeletVersion: v1.34.3}}
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-5d8f7c9b6-7kq2m
  namespace: shop
  labels: {pod-template-hash: 5d8f7c9b6}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-5d8f7c9b6, controller: true}]
spec:
  containers: [{name: cart, image: "registry.example/cart:2.4"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-5d8f7c9b6-x9d4w
  namespace: shop
  labels: {pod-template-hash: 5d8f7c9b6}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-5d8f7c9b6, controller: true}]
spec:
  containers: [{name: cart, image: "registry.example/cart:2.4"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: debug-shell
  namespace: shop
spec:
  hostPID: true
  containers: [{name: shell, image: "registry.example/toolbox:1.9", resources: {limits: {memory: 64Mi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: metrics-h2v8c
  namespace: monitoring
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: metrics, controller: true}]
spec:
  hostPID: true
  containers: [{name: exporter, image: "registry.example/metrics:0.7", resources: {limits: {memory: 128Mi}}}]
