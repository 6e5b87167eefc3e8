given:
  installed Deployment monitoring/operator: {image: "quay.io/prometheus-operator/prometheus-operator:v0.85.0"}
examples:
  - rule: receiver-undefined
    given:
      Secret monitoring/alertmanager-main: {}
      Alertmanager monitoring/main: {spec: {replicas: 1}}
    fails: {stringData: {alertmanager.yaml: '{route: {receiver: team, routes: [{receiver: "null"}]}, receivers: [{name: team}]}'}}
    passes: {stringData: {alertmanager.yaml: '{route: {receiver: team}, receivers: [{name: team}]}'}}
  - rule: timeout-above-interval
    given: {Prometheus monitoring/main: {spec: {scrapeTimeout: 1m}}}
    fails: {}
    passes: {spec: {scrapeInterval: 2m}}
  - rule: service-timeout-above-interval
    given: {ServiceMonitor monitoring/web: {}}
    fails: {spec: {endpoints: [{port: http, interval: 10s, scrapeTimeout: 30s}]}}
    passes: {spec: {endpoints: [{port: http, interval: 30s, scrapeTimeout: 30s}]}}
  - rule: pod-timeout-above-interval
    given: {PodMonitor monitoring/web: {}}
    fails: {spec: {podMetricsEndpoints: [{port: http, interval: 10s, scrapeTimeout: 30s}]}}
    passes: {spec: {podMetricsEndpoints: [{port: http, scrapeTimeout: 30s}]}}
  - rule: argument-managed
    given: {Prometheus monitoring/main: {}}
    fails: {spec: {additionalArgs: [{name: web.route-prefix, value: /prometheus}]}}
    passes: {spec: {additionalArgs: [{name: web.page-title, value: Shop}]}}
  - rule: block-duration-managed
    given: {Prometheus monitoring/main: {spec: {additionalArgs: [{name: storage.tsdb.min-block-duration, value: 30m}]}}}
    fails: {spec: {thanos: {objectStorageConfig: {name: bucket, key: bucket.yaml}}}}
    passes: {}
