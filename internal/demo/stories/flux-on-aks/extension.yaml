apiVersion: apps/v1
kind: Deployment
metadata:
  name: fluxconfig-agent
  namespace: flux-system
spec:
  selector:
    matchLabels: {app: fluxconfig-agent}
  template:
    metadata:
      labels: {app: fluxconfig-agent}
    spec:
      containers:
        - name: agent
          image: registry.example/fluxconfig-agent:1
        - name: fluent-bit
          image: registry.example/fluent-bit:1
          volumeMounts:
            - {name: logs, mountPath: /var/log}
            - {name: container-logs, mountPath: /var/lib/docker/containers}
      volumes:
        - name: logs
          hostPath: {path: /var/log}
        - name: container-logs
          hostPath: {path: /var/lib/docker/containers}
