# makes: Job/plain-1-initdb
# then: Pod/plain-1
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: operator}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      containers:
        - name: operator
          image: ghcr.io/cloudnative-pg/cloudnative-pg:1.30.2
          args: [controller]
          env:
            - {name: OPERATOR_NAMESPACE, value: operator}
            - {name: OPERATOR_IMAGE_NAME, value: example.com/cloudnative-pg:1.30.2}
            - {name: POSTGRES_IMAGE_NAME, value: example.com/postgresql:17.2}
            - {name: INHERITED_LABELS, value: "team, example.com/*"}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: plain, labels: {team: orders, example.com/tier: gold, other: label}}
spec: {instances: 1, storage: {size: 1Gi}}
