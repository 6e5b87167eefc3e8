given:
  DaemonSet logs/alloy:
    image: grafana/alloy:v1.10.0
    args: [run, /etc/alloy/config.alloy]
examples:
  - rule: hash-comment
    fails: {files: {/etc/alloy/config.alloy: "# Logs\nlogging {}\n"}}
    passes: {files: {/etc/alloy/config.alloy: "// Logs\nlogging {}\n"}}
  - rule: component-not-stable
    given: {files: {/etc/alloy/config.alloy: "otelcol.exporter.debug \"all\" {}\n"}}
    fails: {}
    passes: {args: [run, /etc/alloy/config.alloy, --stability.level=experimental]}
  - rule: logs-not-mounted
    given:
      files:
        /etc/alloy/config.alloy: |
          local.file_match "pods" {
            path_targets = [{"__path__" = "/var/log/pods/*/*/*.log"}]
          }
          loki.source.file "pods" {}
    fails: {}
    passes:
      container: {volumeMounts: [{name: logs, mountPath: /var/log}]}
      pod: {volumes: [{name: logs, hostPath: {path: /var/log}}]}
  - rule: tenant-missing
    given:
      files: {/etc/alloy/config.alloy: "loki.write \"all\" {\n  endpoint {\n    url = \"http://loki:3100/loki/api/v1/push\"\n  }\n}\n"}
    fails: {ConfigMap logs/loki: {data: {config.yaml: "auth_enabled: true"}}}
    passes: {ConfigMap logs/loki: {data: {config.yaml: "auth_enabled: false"}}}
