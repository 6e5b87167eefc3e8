apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      priorityClassName: high
      runtimeClassName: sandbox
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]
      containers:
        - name: main
          image: registry.example/web:1
          envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]
          volumeMounts: [{name: old, mountPath: /old}, {name: new, mountPath: /new}]
      volumes:
        - {name: old, persistentVolumeClaim: {claimName: old}}
        - {name: new, persistentVolumeClaim: {claimName: new}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: web, namespace: shop}}
