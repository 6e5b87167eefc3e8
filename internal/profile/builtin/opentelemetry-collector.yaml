apiVersion: profile.willrun/v1
kind: Operator
name: opentelemetry-collector
summary: Components and settings that a release or a distribution of the collector lacks, and pipelines that name what is not configured.
sources:
  releases: open-telemetry/opentelemetry-collector-releases, distributions/*/manifest.yaml of each release from v0.60.0 to v0.159.0
  validation: open-telemetry/opentelemetry-collector at v0.159.0, otelcol/config.go and internal/memorylimiter/config.go
  changes: open-telemetry/opentelemetry-collector, CHANGELOG.md for v0.104.0, v0.109.0, v0.112.0 and v0.128.0
  probes: open-telemetry/opentelemetry-helm-charts at dd5665c06, the notes on health_check in charts/opentelemetry-collector/values.yaml
detect:
  image: opentelemetry-collector|opentelemetry-collector-contrib|opentelemetry-collector-k8s
files:
  config: {flag: config, path: [/etc/otelcol/config.yaml, /etc/otelcol-contrib/config.yaml]}

rules:
  - name: logging-exporter
    versions: ">=0.111"
    when: {keys config exporters: [logging, logging/*]}
    message: the collector has had no logging exporter since 0.111, so it exits at start
    advice: Use the debug exporter, with verbosity in the place of loglevel.
    source: releases
  - name: jaeger-exporter
    versions: ">=0.85"
    when: {keys config exporters: [jaeger, jaeger/*, jaeger_thrift, jaeger_thrift/*]}
    message: the collector has had no jaeger exporter since 0.85, so it exits at start
    advice: Send to Jaeger's OTLP port with the otlp exporter.
    source: releases
  - name: loki-exporter
    versions: ">=0.131"
    when: {keys config exporters: [loki, loki/*]}
    message: the collector has had no loki exporter since 0.131, so it exits at start
    advice: Send to Loki's path /otlp with the otlphttp exporter.
    source: releases
  - name: memory-ballast
    versions: ">=0.108"
    when: {keys config extensions: [memory_ballast, memory_ballast/*]}
    message: the collector has had no memory_ballast extension since 0.108, so it exits at start
    advice: Remove it, and set the variable GOMEMLIMIT.
    source: releases
  - name: span-metrics-processor
    versions: ">=0.96"
    when: {keys config processors: [spanmetrics, spanmetrics/*, servicegraph, servicegraph/*]}
    message: the collector has had neither the spanmetrics nor the servicegraph processor since 0.96, so it exits at start
    advice: Use the connector of the same name.
    source: releases
  - name: routing-processor
    versions: ">=0.120"
    when: {keys config processors: [routing, routing/*]}
    message: the collector has had no routing processor since 0.120, so it exits at start
    advice: Use the routing connector.
    source: releases
  - name: opencensus
    versions: ">=0.132"
    any: {keys config receivers: [opencensus, opencensus/*], keys config exporters: [opencensus, opencensus/*]}
    message: the collector has had no opencensus receiver or exporter since 0.132, so it exits at start
    advice: Remove it, and use OTLP.
    source: releases
  - name: metrics-address
    versions: ">=0.128"
    when: {config service.telemetry.metrics.address: set}
    message: the collector has had no service.telemetry.metrics.address since 0.128, so it exits at start
    advice: Give the host and the port under service.telemetry.metrics.readers.
    source: changes
  - name: feature-gate-gone
    versions: ">=0.112"
    when: {flag feature-gates: {matches: 'UseLocalHostAsDefaultHost|unifyEnvVarExpansion'}}
    message: --feature-gates names a gate that the collector no longer has, so it exits at start
    advice: Remove component.UseLocalHostAsDefaultHost and confmap.unifyEnvVarExpansion from the flag.
    source: changes
  - name: not-in-k8s-distribution
    when: {container image: {matches: 'opentelemetry-collector-k8s[:@]'}}
    each: keys config exporters
    any:
      item:
        matches:
          - '^(prometheus|prometheus_?remote_?write|loki|kafka|zipkin|datadog|elasticsearch|clickhouse|splunk_hec)(/|$)'
          - '^(aws|google|azure)\w+(/|$)'
    message: the image opentelemetry-collector-k8s has no exporter <item>, so it exits at start
    advice: Use the image opentelemetry-collector-contrib, or export with OTLP.
    helm: image.repository
    source: releases
  - name: not-in-core-distribution
    when: {container image: {matches: 'opentelemetry-collector[:@]'}}
    any:
      keys config receivers: {matches: '^(file_?log|kubelet_?stats|k8s_?\w+|receiver_creator)(/|$)'}
      keys config processors: {matches: '^(k8s_?attributes|resource_?detection|transform|tail_sampling)(/|$)'}
      keys config exporters: {matches: '^(loki|datadog|elasticsearch|clickhouse|aws\w+|google\w+|azure\w+|load_?balancing)(/|$)'}
    message: the image opentelemetry-collector lacks a component that is in <setting>, so it exits at start
    advice: Use the image opentelemetry-collector-contrib.
    helm: image.repository
    source: releases
  - name: receiver-not-configured
    each: config service.pipelines.*.receivers
    when: {item: {not: <keys config receivers>}}
    unless: {item: <keys config connectors>, count flag config: {above: 1}}
    message: a pipeline names the receiver <item>, which is not configured, so the collector exits at start
    advice: Configure it under receivers, or take it out of the pipeline.
    source: validation
  - name: processor-not-configured
    each: config service.pipelines.*.processors
    when: {item: {not: <keys config processors>}}
    unless: {count flag config: {above: 1}}
    message: a pipeline names the processor <item>, which is not configured, so the collector exits at start
    advice: Configure it under processors, or take it out of the pipeline.
    source: validation
  - name: exporter-not-configured
    each: config service.pipelines.*.exporters
    when: {item: {not: <keys config exporters>}}
    unless: {item: <keys config connectors>, count flag config: {above: 1}}
    message: a pipeline names the exporter <item>, which is not configured, so the collector exits at start
    advice: Configure it under exporters, or take it out of the pipeline.
    source: validation
  - name: health-check-off
    when:
      config service.pipelines: set
      config service.extensions: {none: [health_check*, healthcheck*]}
    any: {container livenessProbe.httpGet.port: 13133, container readinessProbe.httpGet.port: 13133}
    unless: {count flag config: {above: 1}}
    message: its probes ask the health_check extension, which service.extensions does not list, so they always fail
    advice: Add health_check to service.extensions.
    helm: config.service.extensions
    source: probes
  - name: listens-on-localhost
    versions: ">=0.104"
    when:
      keys config receivers.otlp.protocols: grpc
      config receivers.otlp.protocols.grpc.endpoint: [unset, "localhost:*", "127.0.0.1:*"]
      container ports.containerPort: 4317
      count pod containers: 1
    unless: {count flag config: {above: 1}, flag feature-gates: "*-component.UseLocalHostAsDefaultHost*"}
    severity: warning
    message: its otlp receiver listens only on localhost, which is the default since 0.104, so no other pod reaches port 4317
    advice: Set the endpoint of each protocol to the pod's address, or to 0.0.0.0 with its port.
    source: changes
