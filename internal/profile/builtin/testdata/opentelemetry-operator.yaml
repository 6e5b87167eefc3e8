given:
  OpenTelemetryCollector traces/main:
    spec:
      config:
        receivers: {otlp: {}}
        exporters: {debug: {}}
        service: {pipelines: {traces: {receivers: [otlp], exporters: [debug]}}}
  installed Deployment traces/operator:
    image: ghcr.io/open-telemetry/opentelemetry-operator/opentelemetry-operator:0.135.0
    args: ["--collector-image=otel/opentelemetry-collector-k8s:0.135.0"]
examples:
  - rule: logging-exporter
    given: {spec: {config: {exporters: {logging: {}}}}}
    fails: {}
    passes: {spec: {image: "otel/opentelemetry-collector:0.110.0"}}
  - {rule: loki-exporter, fails: {spec: {config: {exporters: {loki: {}}}}}, passes: {}}
  - rule: not-in-k8s-distribution
    given: {spec: {config: {exporters: {prometheus: {}}}}}
    fails: {}
    passes: {spec: {image: "otel/opentelemetry-collector-contrib:0.135.0"}}
  - {rule: not-configured, fails: {spec: {config: {service: {pipelines: {traces: {exporters: [otlp]}}}}}}, passes: {}}
  - rule: metrics-address
    given: {spec: {config: {service: {telemetry: {metrics: {address: "0.0.0.0:8888"}}}}}}
    fails: {}
    passes: {spec: {image: "otel/opentelemetry-collector:0.127.0"}}
