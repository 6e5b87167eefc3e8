# A cluster on which two things are broken.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1, kubernetes.io/os: linux}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2, kubernetes.io/os: linux}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  nodeInfo: {kubeletVersion: v1.36.2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers: [{name: cart, image: "registry.example/cart:2.1.0", resources: {limits: {memory: 64Mi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: cart-6c9f8-x7k2p
  namespace: shop
  labels: {app: cart}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-6c9f8, uid: cart, controller: true}]
spec:
  nodeName: worker-1
  containers: [{name: cart, image: "registry.example/cart:2.1.0", resources: {limits: {memory: 64Mi}}}]
status:
  phase: Running
  containerStatuses:
    - name: cart
      restartCount: 7
      state:
        waiting: {reason: CrashLoopBackOff}
      lastState:
        terminated: {reason: OOMKilled, exitCode: 137, startedAt: "2026-03-01T08:59:40Z", finishedAt: "2026-03-01T09:00:00Z"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers: [{name: web, image: "registry.example/web:1.0.0", ports: [{name: http, containerPort: 8080}]}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-6c9f8-x7k2p
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-6c9f8, uid: web, controller: true}]
spec:
  nodeName: worker-2
  containers: [{name: web, image: "registry.example/web:1.0.0", ports: [{name: http, containerPort: 8080}]}]
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: htpp}]
