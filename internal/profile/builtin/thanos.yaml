apiVersion: profile.willrun/v1
kind: Operator
name: thanos
summary: Flags that a release of Thanos has dropped, and settings with which a component exits.
sources:
  flags: thanos-io/thanos, cmd/thanos of each release from v0.20.0 to v0.42.0
  compact: thanos-io/thanos at v0.30.0 and v0.42.4, cmd/thanos/compact.go and docs/components/compact.md
  start: thanos-io/thanos at v0.42.4, cmd/thanos/receive.go, store.go and sidecar.go
detect:
  image: thanos

rules:
  - name: store-flag
    versions: ">=0.38"
    when: {args: query}
    any: {flag store: set, flag store-strict: set, flag rule: set, flag target: set, flag metadata: set, flag exemplar: set}
    message: Thanos Query has had no <setting> since 0.38, so it exits at start
    advice: Use --endpoint or --endpoint-strict.
    source: flags
  - name: request-log-flag
    versions: ">=0.33"
    when: {flag log.request.decision: set}
    message: Thanos has had no --log.request.decision since 0.33, so it exits at start
    advice: Use --request.logging-config.
    source: flags
  - name: retention-too-short
    versions: ">=0.30"
    when: {args: compact}
    any:
      flag retention.resolution-raw: {matches: '^(1d|([1-9]|[1-3][0-9])h)$'}
      flag retention.resolution-5m: {matches: '^([1-9]d|1w)$'}
    unless: {flag downsampling.disable: set}
    message: <setting> ends before downsampling begins, so the compactor exits at start
    advice: Keep raw data for at least 40h and 5m data for at least 10d, or add --downsampling.disable.
    source: compact
  - name: compactor-ends
    when: {args: compact, flag data-dir: set, flag wait: unset, flag w: unset}
    message: without --wait the compactor ends after one pass, so its pod restarts again and again
    advice: Add --wait, or run it as a CronJob.
    source: compact
  - name: two-compactors
    when: {args: compact, spec.replicas: {above: 1}}
    unless: {flag selector.relabel-config*: set}
    severity: warning
    message: its replicas compact the same blocks, which makes overlaps that halt the compactor
    advice: Run one replica.
    source: compact
  - name: receive-without-label
    when: {args: receive, flag tsdb.path: set, flag label: unset}
    message: Thanos Receive has no --label, so it exits at start
    advice: Add a label that is unique to each replica, such as --label=receive_replica="$(NAME)".
    source: start
  - name: store-without-bucket
    when: {args: store, flag data-dir: set, flag objstore*: unset}
    message: Thanos Store has neither --objstore.config nor --objstore.config-file, so it exits at start
    advice: Give it the configuration of the bucket.
    source: start
  - name: prometheus-compacts
    when:
      args: sidecar
      flag objstore.config*: set
      pod containers.image: "*/prometheus:*"
      pod containers.args: {none: --storage.tsdb.max-block-duration*}
      pod containers.command: {none: --storage.tsdb.max-block-duration*}
    unless: {flag shipper.ignore-unequal-block-size: set, pod containers.args: --storage.tsdb.delay-compact*}
    message: the sidecar uploads blocks and Prometheus still compacts them, so the sidecar exits at start
    advice: Give Prometheus --storage.tsdb.min-block-duration=2h and --storage.tsdb.max-block-duration=2h.
    source: start
