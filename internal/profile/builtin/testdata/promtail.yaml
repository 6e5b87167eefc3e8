given:
  DaemonSet logs/promtail:
    image: grafana/promtail:3.5.1
    args: [-config.file=/etc/promtail/p.yaml]
    files: {/etc/promtail/p.yaml: {clients: [{url: "http://loki:3100/loki/api/v1/push"}]}}
  nodes: [{runtime: "containerd://1.7.27"}]
examples:
  - rule: push-path-missing
    fails: {files: {/etc/promtail/p.yaml: {clients: [{url: "http://loki:3100"}]}}}
    passes: {}
  - rule: docker-stage
    fails: {files: {/etc/promtail/p.yaml: {scrape_configs: [{pipeline_stages: [{docker: {}}]}]}}}
    passes: {files: {/etc/promtail/p.yaml: {scrape_configs: [{pipeline_stages: [{cri: {}}]}]}}}
  - rule: logs-not-mounted
    given: {files: {/etc/promtail/p.yaml: {scrape_configs: [{relabel_configs: [{replacement: /var/log/pods/*$1/*.log}]}]}}}
    fails: {}
    passes:
      container: {volumeMounts: [{name: pods, mountPath: /var/log/pods}]}
      pod: {volumes: [{name: pods, hostPath: {path: /var/log/pods}}]}
  - rule: positions-read-only
    given: {files: {/etc/promtail/p.yaml: {positions: {filename: /run/promtail/positions.yaml}}}}
    fails: {container: {securityContext: {readOnlyRootFilesystem: true}}}
    passes: {}
  - rule: tenant-missing
    fails: {ConfigMap logs/loki: {data: {config.yaml: "auth_enabled: true"}}}
    passes: {ConfigMap logs/loki: {data: {config.yaml: "auth_enabled: false"}}}
