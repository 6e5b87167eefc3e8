apiVersion: apps/v1
kind: Deployment
metadata: {name: gatekeeper-audit}
spec:
  selector: {matchLabels: {app: audit}}
  template:
    metadata: {labels: {app: audit}}
    spec:
      containers:
        - name: manager
          image: registry.example/gatekeeper:v3.12.0
          args: [--operation=audit]
          resources: {{ toJson .Values.audit.resources }}
