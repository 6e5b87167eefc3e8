# makes: StatefulSet/plain-server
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
          image: ghcr.io/rabbitmq/cluster-operator:2.22.3
          env:
            - {name: OPERATOR_NAMESPACE, value: operator}
            - {name: OPERATOR_SCOPE_NAMESPACE, value: apps}
            - {name: DEFAULT_RABBITMQ_IMAGE, value: example.com/rabbitmq:4}
            - {name: DEFAULT_IMAGE_PULL_SECRETS, value: "one,two"}
---
{apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: plain}, spec: {}}
---
{apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: unwatched, namespace: operator}, spec: {}}
