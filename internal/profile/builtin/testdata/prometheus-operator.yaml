given:
  installed Deployment monitoring/operator: {image: "quay.io/prometheus-operator/prometheus-operator:v0.93.0"}
examples:
  - pods: prometheus
    given:
      Prometheus monitoring/sharded: {spec: {shards: 2}}
    fails: {spec: {nodeSelector: {pool: missing}}}
    passes: {}
  - pods: alertmanager
    given:
      Alertmanager monitoring/pager: {spec: {}}
    fails: {spec: {volumes: [{name: config-volume, emptyDir: {}}]}}
    passes: {spec: {volumes: [{name: config, emptyDir: {}}]}}
  - rule: version-unreadable
    given:
      Prometheus monitoring/main: {spec: {}}
    fails: {spec: {version: 3.10-debian13}}
    passes: {spec: {version: v3.10.0-distroless}}
