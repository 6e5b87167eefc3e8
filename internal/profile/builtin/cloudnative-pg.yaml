apiVersion: profile.willrun/v1
kind: Operator
name: cloudnative-pg
summary: The Cluster of each pooler, backup and database, and the Secrets and Services that it makes.
sources:
  settings: cloudnative-pg/cloudnative-pg at a95a534db (after v1.30.0), internal/configuration/configuration.go
  types: cloudnative-pg/cloudnative-pg at a95a534db (after v1.30.0), api/v1, and the suffixes in api/v1/cluster_types.go
reads: {env: [WATCH_NAMESPACE]}
detect:
  kinds: [Deployment]
  image: cloudnative-pg

group: postgresql.cnpg.io
controller:
  kinds: "*"
  namespaces: ${env.get('WATCH_NAMESPACE', '')}
  alone: true
  source: settings

references:
  - name: cluster
    from: [Pooler, Backup, ScheduledBackup, Database, Publication, Subscription]
    field: spec.cluster
    names: Cluster
    effect: the operator waits for it
    source: types
  - name: secrets
    from: Cluster
    field:
      - spec.bootstrap.*.secret
      - spec.managed.roles.passwordSecret
      - spec.certificates.*Secret
      - spec.backup.barmanObjectStore.*Credentials.*
    names: Secret
    ignore: ["true", "false"]
    effect: what needs it fails
    severity: warning
    source: types

makes:
  - from: Cluster
    name: [<metadata.name>-ca, <metadata.name>-server, <metadata.name>-replication, <metadata.name>-pooler]
    source: types
  - from: Cluster
    name: <metadata.name>-app
    unless: {spec.bootstrap.*.secret.name: "*"}
    source: types
  - from: Cluster
    name: <metadata.name>-superuser
    unless: {spec.enableSuperuserAccess: "false", spec.superuserSecret.name: "*"}
    source: types
  - {from: Cluster, kind: Service, name: [<metadata.name>-rw, <metadata.name>-ro, <metadata.name>-r], source: types}
  - {from: Pooler, kind: Service, name: <metadata.name>, source: types}
