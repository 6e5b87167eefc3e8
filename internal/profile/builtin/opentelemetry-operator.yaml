apiVersion: profile.willrun/v1
kind: Operator
name: opentelemetry-operator
summary: The Instrumentation and the sidecar that a pod's annotations name, and pipelines with which a collector exits.
sources:
  settings: open-telemetry/opentelemetry-operator at be8944414 (after v0.158.0), the variable WATCH_NAMESPACE
  instrumentation: >-
    open-telemetry/opentelemetry-operator at be8944414 (after v0.158.0), internal/instrumentation/podmutator.go and annotation.go
  sidecar: open-telemetry/opentelemetry-operator at be8944414 (after v0.158.0), pkg/sidecar/podmutator.go and annotation.go
  releases: open-telemetry/opentelemetry-collector-releases, distributions/*/manifest.yaml of each release from v0.60.0 to v0.159.0
  address: >-
    open-telemetry/opentelemetry-collector, CHANGELOG.md for v0.128.0; open-telemetry/opentelemetry-operator at v0.135.0, ApplyDefaults in
    apis/v1beta1/config.go; rh-ai-quickstart/ai-observability-summarizer pull request 122
  validation: open-telemetry/opentelemetry-collector at v0.159.0, otelcol/config.go
reads: {env: [WATCH_NAMESPACE]}
detect:
  kinds: [Deployment]
  image: opentelemetry-operator

group: opentelemetry.io
controller:
  kinds: "*"
  namespaces: ${env.get('WATCH_NAMESPACE', '')}
  alone: true
  others: splunk-otel-operator|cloudwatch-agent-operator|adot-operator
  source: settings

references:
  - name: instrumentation
    from: Pod
    field:
      - metadata.annotations[instrumentation.opentelemetry.io/inject-java]
      - metadata.annotations[instrumentation.opentelemetry.io/inject-nodejs]
      - metadata.annotations[instrumentation.opentelemetry.io/inject-python]
      - metadata.annotations[instrumentation.opentelemetry.io/inject-dotnet]
      - metadata.annotations[instrumentation.opentelemetry.io/inject-go]
      - metadata.annotations[instrumentation.opentelemetry.io/inject-sdk]
      - metadata.annotations[instrumentation.opentelemetry.io/inject-apache-httpd]
      - metadata.annotations[instrumentation.opentelemetry.io/inject-nginx]
    names: Instrumentation
    theOnly: "true"
    ignore: "false"
    inherited: true
    effect: its pods run without instrumentation
    severity: warning
    source: instrumentation
  - name: sidecar
    from: Pod
    field: metadata.annotations[sidecar.opentelemetry.io/inject]
    names: OpenTelemetryCollector
    where: {spec.mode: sidecar}
    theOnly: "true"
    ignore: "false"
    inherited: true
    effect: its pods run without the collector
    severity: warning
    source: sidecar

rules:
  - name: logging-exporter
    for: OpenTelemetryCollector
    when: {keys spec.config.exporters: [logging, logging/*]}
    any: {spec.image: {version: ">=0.111"}, version: ">=0.111"}
    unless: {spec.image: {version: "<0.111"}}
    message: the collector has had no logging exporter since 0.111, so its pods exit at start
    advice: Use the debug exporter, with verbosity in the place of loglevel.
    source: releases
  - name: loki-exporter
    for: OpenTelemetryCollector
    when: {keys spec.config.exporters: [loki, loki/*]}
    any: {spec.image: {version: ">=0.131"}, version: ">=0.131"}
    unless: {spec.image: {version: "<0.131"}}
    message: the collector has had no loki exporter since 0.131, so its pods exit at start
    advice: Send to Loki's path /otlp with the otlphttp exporter.
    source: releases
  - name: metrics-address
    for: OpenTelemetryCollector
    when: {spec.config.service.telemetry.metrics.address: set}
    any: {spec.image: {version: ">=0.128"}, version: ">=0.128"}
    unless: {spec.image: {version: "<0.128"}}
    message: the collector has had no service.telemetry.metrics.address since 0.128, so its pods exit at start
    advice: Give the host and the port under service.telemetry.metrics.readers.
    source: address
  - name: not-in-k8s-distribution
    for: OpenTelemetryCollector
    each: keys spec.config.exporters
    when:
      item:
        matches:
          - '^(prometheus|prometheus_?remote_?write|kafka|zipkin|datadog|elasticsearch|clickhouse|splunk_hec)(/|$)'
          - '^(aws|google|azure)\w+(/|$)'
    any: {spec.image: "*opentelemetry-collector-k8s:*", flag collector-image: "*opentelemetry-collector-k8s:*"}
    unless: {spec.image: {matches: ., not: "*opentelemetry-collector-k8s:*"}}
    message: the image opentelemetry-collector-k8s has no exporter <item>, so its pods exit at start
    advice: Set spec.image to opentelemetry-collector-contrib, or export with OTLP.
    source: releases
  - name: not-configured
    for: OpenTelemetryCollector
    any:
      spec.config.service.pipelines.*.receivers: {not: <keys spec.config.receivers>}
      spec.config.service.pipelines.*.processors: {not: <keys spec.config.processors>}
      spec.config.service.pipelines.*.exporters: {not: <keys spec.config.exporters>}
    unless: {spec.config.connectors: set}
    message: a pipeline names a component that is not configured, so its pods exit at start
    advice: Configure the component, or take it out of the pipeline.
    source: validation
