apiVersion: profile.willrun/v1
kind: Operator
name: opentelemetry-operator
summary: The Instrumentation and the sidecar collector that a pod's annotations name.
sources:
  settings: open-telemetry/opentelemetry-operator at be8944414 (after v0.158.0), the variable WATCH_NAMESPACE
  instrumentation: open-telemetry/opentelemetry-operator at be8944414 (after v0.158.0), internal/instrumentation/podmutator.go and annotation.go
  sidecar: open-telemetry/opentelemetry-operator at be8944414 (after v0.158.0), pkg/sidecar/podmutator.go and annotation.go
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
