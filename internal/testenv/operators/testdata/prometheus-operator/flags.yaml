# makes: StatefulSet/prometheus-plain StatefulSet/alertmanager-plain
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
          image: quay.io/prometheus-operator/prometheus-operator:v0.93.0
          args:
            - --prometheus-config-reloader=example.com/reloader:v1
            - --config-reloader-cpu-request=200m
            - --config-reloader-cpu-limit=0
            - --config-reloader-memory-limit=100Mi
            - --enable-config-reloader-probes=true
            - --prometheus-default-base-image=example.com/prometheus
            - --alertmanager-default-base-image=example.com/alertmanager
            - --labels=owner=platform
            - --namespaces=apps
---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: plain}, spec: {listenLocal: true}}
---
{apiVersion: monitoring.coreos.com/v1, kind: Alertmanager, metadata: {name: plain}, spec: {}}
---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: paused}, spec: {paused: true}}
---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: unwatched, namespace: operator}, spec: {}}
