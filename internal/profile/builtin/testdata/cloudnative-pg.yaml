given:
  Cluster data/orders: {spec: {instances: 1, storage: {size: 5Gi}}}
  installed Deployment cnpg-system/operator: {image: "ghcr.io/cloudnative-pg/cloudnative-pg:1.27.0"}
examples:
  - {rule: name-invalid, fails: {Cluster data/orders.v2: {spec: {}}}, passes: {}}
  - rule: image-without-version
    fails: {spec: {imageName: "ghcr.io/cloudnative-pg/postgresql:latest"}}
    passes: {spec: {imageName: "ghcr.io/cloudnative-pg/postgresql:17.5"}}
  - rule: parameter-fixed
    fails: {spec: {postgresql: {parameters: {shared_preload_libraries: timescaledb}}}}
    passes: {spec: {postgresql: {parameters: {max_connections: "200"}}}}
  - rule: too-few-for-sync
    fails: {spec: {instances: 1, minSyncReplicas: 1, maxSyncReplicas: 1}}
    passes: {spec: {instances: 2, minSyncReplicas: 1, maxSyncReplicas: 1}}
  - rule: storage-shrinks
    fails: {installed Cluster data/orders: {spec: {storage: {size: 1Ti}}}}
    passes: {installed Cluster data/orders: {spec: {storage: {size: 1Mi}}}}
  - rule: source-unknown
    fails: {spec: {bootstrap: {recovery: {source: old}}}}
    passes: {spec: {bootstrap: {recovery: {source: old}}, externalClusters: [{name: old}]}}
  - rule: owner-differs
    fails: {spec: {bootstrap: {initdb: {database: shop, secret: {name: login}}}}, Secret data/login: &login {stringData: {username: admin}}}
    passes: {spec: {bootstrap: {initdb: {database: shop, owner: admin, secret: {name: login}}}}, Secret data/login: *login}
  - rule: plugin-missing
    fails: {spec: &plugin {plugins: [{name: barman-cloud.cloudnative-pg.io}]}}
    passes: {spec: *plugin, installed Service cnpg-system/barman-cloud: {labels: {cnpg.io/pluginName: barman-cloud.cloudnative-pg.io}}}
  - rule: image-without-barman
    fails: {spec: {backup: &barman {barmanObjectStore: {destinationPath: "s3://a"}}, imageName: "ghcr.io/cloudnative-pg/postgresql:17-minimal-trixie"}}
    passes: {spec: {backup: *barman, imageName: "ghcr.io/cloudnative-pg/postgresql:17-system-trixie"}}
  - rule: backup-not-set-up
    fails: {Backup data/now: {spec: {cluster: {name: orders}}}}
    passes: {Backup data/now: {spec: {cluster: {name: orders}}}, spec: {backup: *barman}}
  - rule: schedule-without-seconds
    fails: {ScheduledBackup data/nightly: {spec: {schedule: "0 3 * * *"}}}
    passes: {ScheduledBackup data/nightly: {spec: {schedule: "0 0 3 * * *"}}}
  - pods: initdb
    given: &onDisk
      Cluster data/orders: {spec: {instances: 3, storage: {storageClass: disk}}}
      installed StorageClass.storage.k8s.io disk: {provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer}
    fails: {spec: {walStorage: {size: 1Gi, storageClass: missing}}}
    passes: {spec: {walStorage: {size: 1Gi, storageClass: disk}}}
  - pods: instance
    given: *onDisk
    fails: {spec: {instances: 4, affinity: {podAntiAffinityType: required}}}
    passes: {spec: {affinity: {podAntiAffinityType: required}}}
  - pods: pooler
    given:
      Pooler data/pool: {spec: {cluster: {name: orders}, template: {spec: {containers: []}}}}
      Cluster data/orders: {spec: {storage: {storageClass: disk}}}
      installed StorageClass.storage.k8s.io disk: {provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer}
    fails: {spec: {template: {spec: {nodeSelector: {pool: missing}}}}}
    passes: {}
