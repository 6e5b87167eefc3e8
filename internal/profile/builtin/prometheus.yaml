apiVersion: profile.willrun/v1
kind: Operator
name: prometheus
summary: Flags and settings with which Prometheus exits at start, and pods that would share its data.
sources:
  flags: prometheus/prometheus, cmd/prometheus/main.go of each release from v2.20.0 to v3.14.0
  config: prometheus/prometheus at v3.14.0, config/config.go
  migration: prometheus/prometheus at v3.0.0, docs/migration.md
  lock: helm/charts issue 22737, and prometheus-community/helm-charts issue 2169
detect:
  image: prometheus|mirrored-prometheus-prometheus
files:
  config: {flag: config.file}

rules:
  - name: dropped-in-3
    versions: ">=3"
    any:
      flag storage.tsdb.retention: set
      flag storage.tsdb.allow-overlapping-blocks: set
      flag alertmanager.timeout: set
      config scrape_configs.scrape_classic_histograms: set
    message: Prometheus 3 no longer has <setting>, so it exits at start
    advice: Remove it. The retention is now --storage.tsdb.retention.time.
    source: flags
  - name: alertmanager-v1
    versions: ">=3"
    when: {config alerting.alertmanagers.api_version: v1}
    message: Prometheus 3 no longer speaks version 1 of Alertmanager's API, so it exits at start
    advice: Set api_version to v2.
    source: migration
  - name: agent-flag
    versions: ">=3"
    when: {flag storage.agent.*: set, flag agent: unset}
    message: it has flags for agent mode and lacks --agent, so Prometheus 3 exits at start
    advice: Replace --enable-feature=agent with --agent.
    source: migration
  - name: receiver-feature
    versions: ">=3"
    when: {flag enable-feature: "*remote-write-receiver*", flag web.enable-remote-write-receiver: unset}
    severity: warning
    message: Prometheus 3 ignores the feature remote-write-receiver, so it refuses every remote write
    advice: Add --web.enable-remote-write-receiver.
    source: migration
  - name: switch-with-value
    when:
      args:
        - --web.enable-admin-api=*
        - --web.enable-lifecycle=*
        - --web.enable-otlp-receiver=*
        - --web.enable-remote-write-receiver=*
        - --storage.tsdb.no-lockfile=*
        - --storage.tsdb.wal-compression=*
    message: <setting> is a switch and is given a value, so Prometheus exits at start
    advice: Write the switch without =true, or leave it out.
    source: flags
  - name: flag-repeated
    any:
      count flag config.file: {above: 1}
      count flag storage.tsdb.path: {above: 1}
      count flag storage.tsdb.retention.time: {above: 1}
      count flag storage.tsdb.retention.size: {above: 1}
      count flag web.enable-lifecycle: {above: 1}
      count flag web.external-url: {above: 1}
      count flag web.route-prefix: {above: 1}
    message: <setting> is given twice, so Prometheus exits at start
    advice: Set it through the chart's own value, such as server.retention, and not as an extra argument.
    source: flags
  - name: job-repeated
    when: {config scrape_configs.job_name: {repeats: true}}
    message: two of its scrape configurations have the same job_name, so Prometheus exits at start
    advice: Give each job its own name. The chart brings jobs of its own, such as prometheus and kubernetes-pods.
    source: config
  - name: timeout-above-interval
    when:
      config global.scrape_timeout: {duration: true, above: <config global.scrape_interval|1m>}
    message: its global scrape_timeout is longer than its scrape_interval, so Prometheus exits at start
    advice: Set scrape_timeout to at most the interval.
    helm: server.global.scrape_timeout
    source: config
  - name: job-timeout-above-interval
    each: config scrape_configs
    when:
      item scrape_timeout: {duration: true, above: <item scrape_interval|config global.scrape_interval|1m>}
    message: the scrape_timeout of job <item job_name> is longer than its interval, so Prometheus exits at start
    advice: Set scrape_timeout to at most the interval.
    source: config
  - name: data-shared
    when:
      field kind: Deployment
      spec.replicas: {above: 1}
      count pod volumes.persistentVolumeClaim: 1
    unless: {flag storage.tsdb.no-lockfile: set, container volumeMounts.subPathExpr: set}
    message: its replicas share one claim, and all but the first exit because the data is locked
    advice: Run it as a StatefulSet, so that each replica has its own volume.
    helm: server.statefulSet.enabled
    source: lock
  - name: rollout-locked
    when:
      field kind: Deployment
      spec.template.spec.containers.image: changed
      pod volumes.persistentVolumeClaim: set
      spec.strategy.type: [unset, RollingUpdate]
      container readinessProbe: set
    unless:
      flag storage.tsdb.no-lockfile: set
      spec.strategy.rollingUpdate.maxSurge: [0, 0%]
      spec.strategy.rollingUpdate.maxUnavailable: [1, 100%]
    severity: warning
    message: the old pod keeps the data locked until the new pod is ready, so the new pod exits and the rollout never ends
    advice: Set the strategy to Recreate.
    helm: server.strategy.type
    source: lock
