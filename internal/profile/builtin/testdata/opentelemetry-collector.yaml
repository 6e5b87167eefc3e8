given:
  Deployment traces/collector:
    image: otel/opentelemetry-collector-contrib:0.135.0
    args: [--config=/conf/c.yaml]
    files:
      /conf/c.yaml:
        receivers: {otlp: {protocols: {grpc: {endpoint: "0.0.0.0:4317"}}}}
        processors: {batch: {}}
        exporters: {debug: {}}
        service: {pipelines: {traces: {receivers: [otlp], processors: [batch], exporters: [debug]}}}
examples:
  - {rule: logging-exporter, given: {files: {/conf/c.yaml: "exporters:\n  logging:\n"}}, fails: {}, passes: {tag: 0.110.0}}
  - {rule: jaeger-exporter, given: {files: {/conf/c.yaml: {exporters: {jaeger/all: {}}}}}, fails: {}, passes: {tag: 0.84.0}}
  - {rule: loki-exporter, given: {files: {/conf/c.yaml: {exporters: {loki: {}}}}}, fails: {}, passes: {tag: 0.130.0}}
  - {rule: memory-ballast, given: {files: {/conf/c.yaml: {extensions: {memory_ballast: {}}}}}, fails: {}, passes: {tag: 0.107.0}}
  - rule: span-metrics-processor
    fails: {files: {/conf/c.yaml: {processors: {spanmetrics: {}}}}}
    passes: {files: {/conf/c.yaml: {connectors: {spanmetrics: {}}}}}
  - {rule: routing-processor, given: {files: {/conf/c.yaml: {processors: {routing: {}}}}}, fails: {}, passes: {tag: 0.119.0}}
  - {rule: opencensus, given: {files: {/conf/c.yaml: {receivers: {opencensus: {}}}}}, fails: {}, passes: {tag: 0.131.0}}
  - rule: metrics-address
    given: {files: {/conf/c.yaml: {service: {telemetry: {metrics: {address: "0.0.0.0:8888"}}}}}}
    fails: {}
    passes: {tag: 0.127.0}
  - rule: feature-gate-gone
    fails: {args: [--config=/conf/c.yaml, --feature-gates=-component.UseLocalHostAsDefaultHost]}
    passes: {}
  - rule: not-in-k8s-distribution
    given: {files: {/conf/c.yaml: {exporters: {prometheus: {}}}}}
    fails: {image: "otel/opentelemetry-collector-k8s:0.135.0"}
    passes: {}
  - rule: not-in-core-distribution
    given: {files: {/conf/c.yaml: {processors: {k8sattributes: {}}}}}
    fails: {image: "otel/opentelemetry-collector:0.135.0"}
    passes: {}
  - rule: receiver-not-configured
    given: {files: {/conf/c.yaml: {service: {pipelines: {traces: {receivers: [otlp, forward]}}}}}}
    fails: {}
    passes: {files: {/conf/c.yaml: {connectors: {forward: {}}}}}
  - rule: processor-not-configured
    fails: {files: {/conf/c.yaml: {service: {pipelines: {traces: {processors: [memory_limiter, batch]}}}}}}
    passes: {}
  - rule: exporter-not-configured
    fails: {files: {/conf/c.yaml: {service: {pipelines: {traces: {exporters: [otlp/tempo]}}}}}}
    passes: {}
  - rule: health-check-off
    given: {container: {livenessProbe: {httpGet: {port: 13133}}}}
    fails: {}
    passes: {files: {/conf/c.yaml: {service: {extensions: [health_check]}}}}
  - rule: listens-on-localhost
    given: {container: {ports: [{containerPort: 4317}]}}
    fails: {files: {/conf/c.yaml: "receivers:\n  otlp:\n    protocols:\n      grpc:\n"}}
    passes: {}
