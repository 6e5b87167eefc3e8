given:
  StatefulSet logs/loki:
    image: grafana/loki:3.5.3
    args: [-config.file=/etc/loki/c.yaml]
    replicas: 1
    files:
      /etc/loki/c.yaml:
        common: {path_prefix: /var/loki, replication_factor: 1}
        schema_config: {configs: [{from: "2024-04-01", schema: v13, store: tsdb, index: {period: 24h}}]}
examples:
  - rule: structured-metadata
    given: {files: {/etc/loki/c.yaml: {schema_config: {configs: [{schema: v12, store: boltdb-shipper}]}}}}
    fails: {}
    passes: {tag: 2.9.10}
  - rule: structured-metadata
    fails: {files: {/etc/loki/c.yaml: {schema_config: {configs: [{schema: v12, store: tsdb}]}}}}
    passes: {files: {/etc/loki/c.yaml: {schema_config: {configs: [{schema: v12, store: tsdb}, {schema: v13, store: tsdb}]}}}}
  - rule: dropped-in-3
    fails: {files: {/etc/loki/c.yaml: {limits_config: {enforce_metric_name: false}}}}
    passes: {tag: 2.9.10, files: {/etc/loki/c.yaml: {limits_config: {enforce_metric_name: false}}}}
    says: enforce_metric_name
  - rule: retention-needs-store
    fails: {files: {/etc/loki/c.yaml: {compactor: {retention_enabled: true}}}}
    passes: {files: {/etc/loki/c.yaml: {compactor: {retention_enabled: true, delete_request_store: s3}}}}
  - rule: index-period
    fails: {files: {/etc/loki/c.yaml: {schema_config: {configs: [{schema: v13, store: tsdb, index: {period: 168h}}]}}}}
    passes: {}
  - rule: too-few-for-quorum
    fails: {files: {/etc/loki/c.yaml: {common: {replication_factor: 3}}}}
    passes: {replicas: 2, files: {/etc/loki/c.yaml: {common: {replication_factor: 3}}}}
  - rule: data-folder-read-only
    fails: {container: {securityContext: {readOnlyRootFilesystem: true}}}
    passes:
      container: {securityContext: {readOnlyRootFilesystem: true}, volumeMounts: [{name: data, mountPath: /var/loki}]}
      pod: {volumes: [{name: data, emptyDir: {}}]}
  - rule: index-folder-read-only
    given:
      container: {securityContext: {readOnlyRootFilesystem: true}, volumeMounts: [{name: data, mountPath: /var/loki}]}
      pod: {volumes: [{name: data, emptyDir: {}}]}
    fails: {files: {/etc/loki/c.yaml: {storage_config: {tsdb_shipper: {active_index_directory: /loki/index}}}}}
    passes: {files: {/etc/loki/c.yaml: {storage_config: {tsdb_shipper: {active_index_directory: /var/loki/index}}}}}
  - rule: variables-not-expanded
    given: {files: {/etc/loki/c.yaml: {common: {storage: {s3: {secret_access_key: "${S3_KEY}"}}}}}}
    fails: {}
    passes: {args: [-config.file=/etc/loki/c.yaml, -config.expand-env=true]}
