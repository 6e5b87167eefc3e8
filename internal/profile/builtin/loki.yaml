apiVersion: profile.willrun/v1
kind: Operator
name: loki
summary: Settings with which Loki exits at start or refuses every log line.
sources:
  validation: grafana/loki at v3.5.3, pkg/loki/validation.go, pkg/storage/config/schema_config.go and pkg/compactor
  dropped: grafana/loki at v3.0.0 and v3.7.6, tools/deprecated-config-checker/deleted-config.yaml, and pkg/storage/chunk/cache/cache.go
  ring: grafana/loki issues 6231 and 11775
  folders: grafana/loki issues 4466, 5092 and 13683
  variables: grafana/loki at v3.5.3, the flag config.expand-env in pkg/util/cfg/files.go
detect:
  image: loki|mirrored-grafana-loki
files:
  config: {flag: config.file, path: /etc/loki/local-config.yaml}

rules:
  - name: structured-metadata
    versions: ">=3"
    any:
      config schema_config.configs[last].schema: [v9, v10, v11, v12]
      config schema_config.configs[last].store: [boltdb-shipper, boltdb]
    unless:
      config limits_config.allow_structured_metadata: false
      flag validation.allow-structured-metadata: false
    message: >-
      structured metadata needs schema v13 and store tsdb, and its newest period has <config schema_config.configs[last].schema> and
      <config schema_config.configs[last].store>, so Loki exits at start
    advice: Set limits_config.allow_structured_metadata to false until a period with schema v13 and store tsdb has begun.
    fix: {config limits_config.allow_structured_metadata: false}
    source: validation
  - name: dropped-in-3
    versions: ">=3"
    any:
      config chunk_store_config.max_look_back_period: set
      config chunk_store_config.*.enable_fifocache: set
      config chunk_store_config.*.fifocache: set
      config common.storage.s3.sse_encryption: set
      config compactor.deletion_mode: set
      config compactor.shared_store: set
      config compactor.shared_store_key_prefix: set
      config frontend_worker.match_max_concurrent: set
      config frontend_worker.parallelism: set
      config ingester.max_transfer_retries: set
      config limits_config.enforce_metric_name: set
      config limits_config.ruler_evaluation_delay_duration: set
      config querier.engine.timeout: set
      config query_range.forward_headers_list: set
      config query_range.results_cache.cache.enable_fifocache: set
      config query_range.results_cache.cache.fifocache: set
      config query_range.split_queries_by_interval: set
      config ruler.storage.s3.sse_encryption: set
      config storage_config.aws.sse_encryption: set
      config storage_config.boltdb_shipper.shared_store: set
      config storage_config.boltdb_shipper.shared_store_key_prefix: set
      config storage_config.tsdb_shipper.shared_store: set
      config storage_config.tsdb_shipper.shared_store_key_prefix: set
    message: Loki 3 no longer has <setting>, so it exits at start
    advice: Remove what Loki 3 has dropped. Its upgrade guide names the setting that replaces each.
    source: dropped
  - name: retention-needs-store
    versions: ">=3"
    when: {config compactor.retention_enabled: true, config compactor.delete_request_store: empty}
    unless: {flag compactor.delete-request-store: set}
    message: retention is on and compactor.delete_request_store is not set, so Loki exits at start
    advice: Set compactor.delete_request_store to the object store of the schema, such as s3 or filesystem.
    source: validation
  - name: index-period
    versions: ">=2.8"
    each: config schema_config.configs
    when:
      item store: tsdb
      item index.period: {not: [24h, 24h0m0s, 1d, 1440m, 86400s]}
    message: a tsdb index has the period <item index.period>, and Loki exits at start on any but 24h
    advice: Set index.period to 24h.
    source: validation
  - name: too-few-for-quorum
    when:
      config common.replication_factor: {atLeast: 2}
      spec.replicas: 1
      flag target: {default: all, is: [all, write, ingester]}
    unless:
      config target: set
      config ingester.lifecycler.ring.replication_factor: 1
      config ingester.lifecycler.ring.zone_awareness_enabled: true
      config common.ring.zone_awareness_enabled: true
      metadata.name: "*-zone-*"
    message: it has one replica and a replication factor of <config common.replication_factor>, so the ring has no quorum and takes no logs
    advice: Set common.replication_factor to 1, or run at least two replicas.
    helm: loki.commonConfig.replication_factor
    fix: {config common.replication_factor: 1}
    source: ring
  - name: data-folder-read-only
    when:
      container securityContext.readOnlyRootFilesystem: true
      flag target: {default: all, is: [all, write, ingester]}
      config common.path_prefix: {not: <container volumeMounts.mountPath>*}
    unless:
      config target: set
      config ingester.wal.dir: set
      config ingester.wal.enabled: false
      container volumeMounts.mountPath: <config common.path_prefix>/wal
    message: no volume is mounted at <config common.path_prefix> and its root file system is read-only, so Loki exits at start
    advice: Mount a volume there, or set common.path_prefix to the folder of the volume that it has.
    source: folders
  - name: index-folder-read-only
    when:
      container securityContext.readOnlyRootFilesystem: true
      flag target: {default: all, is: [all, write, ingester]}
      config schema_config.configs.store: tsdb
      config storage_config.tsdb_shipper.active_index_directory: {not: <container volumeMounts.mountPath>*}
    unless: {config target: set}
    message: >-
      no volume holds <config storage_config.tsdb_shipper.active_index_directory> and its root file system is read-only,
      so Loki exits at start
    advice: Set active_index_directory and cache_location to folders on the volume that it has.
    source: folders
  - name: variables-not-expanded
    when:
      config: {matches: '(?m)^[^#\n]*(key|secret|password|bucket|endpoint|region)\w*: *["'']?\$[{][A-Z][A-Z0-9_]*[}]'}
    unless: {flag config.expand-env: true}
    severity: warning
    message: its configuration names an environment variable, and without -config.expand-env=true Loki takes that as plain text
    advice: Add the argument -config.expand-env=true.
    fix: {flag config.expand-env: true}
    source: variables
