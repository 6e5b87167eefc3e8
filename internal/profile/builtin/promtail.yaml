apiVersion: profile.willrun/v1
kind: Operator
name: promtail
summary: Settings with which Promtail finds no logs, misreads them or has them refused.
sources:
  manual: grafana/loki at v3.5.3, docs/sources/send-data/promtail (configuration.md, and stages/docker.md and cri.md)
  tenants: grafana/loki issues 1386 and 7081
detect:
  image: promtail
files:
  config: {flag: config.file, path: /etc/promtail/config.yml}
  loki: {configMap: loki, key: config.yaml}

rules:
  - name: push-path-missing
    sensitive: true
    when:
      config clients.url: {matches: '^https?://[^/$]+/?$'}
    severity: warning
    message: the URL of a client has no path, so Loki answers 404 and the logs are dropped
    advice: End the URL in /loki/api/v1/push.
    source: manual
  - name: docker-stage
    when:
      keys config scrape_configs.pipeline_stages: docker
      node runtime: [containerd://*, cri-o://*]
    unless: {keys config scrape_configs.pipeline_stages: cri}
    severity: warning
    message: it parses logs with the docker stage and the nodes write the CRI format, so each line keeps the runtime's prefix
    advice: Replace the docker stage with the cri stage.
    source: manual
  - name: logs-not-mounted
    sensitive: true
    when:
      config scrape_configs.relabel_configs.replacement: /var/log/pods/*
      container volumeMounts.mountPath: {none: [/var, /var/log, /var/log/, /var/log/pods*]}
    message: it reads /var/log/pods and does not mount that folder of the node, so it finds no logs
    advice: Mount the hostPath /var/log/pods at the same path.
    source: manual
  - name: positions-read-only
    when:
      container securityContext.readOnlyRootFilesystem: true
      config positions.filename: {not: <container volumeMounts.mountPath>*}
    severity: warning
    message: no volume holds <config positions.filename> and its root file system is read-only, so it sends all logs again at each start
    advice: Mount a volume at the folder of that file.
    source: manual
  - name: tenant-missing
    sensitive: true
    each: config clients
    when:
      item url: {matches: '^http://loki(-gateway|-write)?[.:/]'}
      item tenant_id: empty
      item basic_auth: unset
      item headers: unset
      loki auth_enabled: true
    unless: {keys config scrape_configs.pipeline_stages: [tenant, match]}
    message: it names no tenant and Loki has auth_enabled, so Loki refuses its logs with "no org id"
    advice: Give the client a tenant_id, or set Loki's auth_enabled to false.
    source: tenants
