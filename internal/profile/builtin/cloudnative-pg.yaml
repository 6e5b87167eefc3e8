apiVersion: profile.willrun/v1
kind: Operator
name: cloudnative-pg
summary: The Cluster of each pooler, backup and database, and the Secrets and Services that it makes.
sources:
  settings: cloudnative-pg/cloudnative-pg at a95a534db (after v1.30.0), internal/configuration/configuration.go
  types: cloudnative-pg/cloudnative-pg at a95a534db (after v1.30.0), api/v1, and the suffixes in api/v1/cluster_types.go
  webhook: cloudnative-pg/cloudnative-pg at a95a534db, cluster_webhook.go and scheduledbackup_webhook.go in internal/webhook/v1
  fixed: cloudnative-pg/cloudnative-pg at a95a534db, FixedConfigurationParameters in pkg/postgres/configuration.go
  backups: >-
    cloudnative-pg/cloudnative-pg at a95a534db, internal/controller/backup_controller.go; cloudnative-pg/postgres-containers issue 276
  plugins: cloudnative-pg/cloudnative-pg at a95a534db, PhaseUnknownPlugin in api/v1; the Barman Cloud plugin's guide to installing it
  owner: cloudnative-pg/cloudnative-pg at a95a534db, internal/management/controller/instance_controller.go and docs/src/bootstrap.md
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

rules:
  - name: name-invalid
    for: Cluster
    any: {length metadata.name: {above: 50}, metadata.name: {notMatches: '^[a-z][^.]*$'}}
    message: a Cluster's name must start with a letter, have no dot and have at most 50 characters, so the webhook refuses it
    advice: Choose another name.
    source: webhook
  - name: image-without-version
    for: Cluster
    when: {spec.imageName: {matches: ':latest(@|$)|^[^:]*@sha256:'}}
    message: the operator reads PostgreSQL's version from the image's tag, and <spec.imageName> has none, so the webhook refuses it
    advice: Use a tag that starts with the version, such as 17.5, or an ImageCatalog.
    source: webhook
  - name: parameter-fixed
    for: Cluster
    each: keys spec.postgresql.parameters
    when:
      item: [shared_preload_libraries, data_directory, hba_file, primary_conninfo, restore_command, synchronous_standby_names]
    message: the operator sets the parameter <item> itself, so the webhook refuses it
    advice: Remove it. Libraries go in spec.postgresql.shared_preload_libraries.
    source: fixed
  - name: too-few-for-sync
    for: Cluster
    any:
      spec.maxSyncReplicas: {atLeast: <spec.instances|1>}
      spec.minSyncReplicas: {above: <spec.maxSyncReplicas|0>}
    message: it needs minSyncReplicas at most maxSyncReplicas, and that below its instances, so the webhook refuses it
    advice: Add instances, or lower <setting>.
    source: webhook
  - name: storage-shrinks
    for: Cluster
    when: {spec.storage.size: {below: <installed spec.storage.size>}}
    message: its storage shrinks from <installed spec.storage.size> to <spec.storage.size>, so the webhook refuses it
    advice: Keep the size, or restore a backup into a new Cluster.
    source: webhook
  - name: source-unknown
    for: Cluster
    each: spec.bootstrap.*.source
    when: {spec.externalClusters.name: {none: <item>}}
    message: it starts from <item>, which is not among its externalClusters, so the webhook refuses it
    advice: Add an entry of that name to spec.externalClusters.
    source: webhook
  - name: owner-differs
    for: Cluster
    when:
      Secret/<spec.bootstrap.initdb.secret.name> username: {not: <spec.bootstrap.initdb.owner|spec.bootstrap.initdb.database|app>}
    severity: warning
    message: the username in its Secret <spec.bootstrap.initdb.secret.name> is not the database's owner, so the password is never set
    advice: Write the same name in the Secret and in spec.bootstrap.initdb.owner.
    source: owner
  - name: plugin-missing
    for: Cluster
    when: {spec.plugins.name: barman-cloud.cloudnative-pg.io}
    unless: {spec.plugins.enabled: false}
    cel: >-
      ${!cluster.list('Service', ns).exists(s, s.metadata.get('labels', {}).get('cnpg.io/pluginName', '') ==
      'barman-cloud.cloudnative-pg.io')}
    message: it uses the Barman Cloud plugin, which has no Service in the operator's namespace, so the operator does not go on with it
    advice: Install the plugin in the namespace ${ns}.
    source: plugins
  - name: image-without-barman
    for: Cluster
    when: {spec.backup.barmanObjectStore: set, spec.imageName: {matches: 'cloudnative-pg/post.*-(minimal|standard)-'}}
    message: it archives with Barman, which the minimal and standard images lack, so no WAL is archived and its volume fills up
    advice: Use the Barman Cloud plugin, or a system image.
    source: backups
  - name: backup-not-set-up
    for: [Backup, ScheduledBackup]
    when:
      spec.method: [barmanObjectStore, unset]
      Cluster/<spec.cluster.name>: set
      Cluster/<spec.cluster.name> spec.backup.barmanObjectStore: unset
    message: its method is barmanObjectStore, which the Cluster <spec.cluster.name> does not set up, so each backup fails
    advice: Set spec.method to plugin or volumeSnapshot, or give the Cluster spec.backup.barmanObjectStore.
    source: backups
  - name: schedule-without-seconds
    for: ScheduledBackup
    when: {spec.schedule: {matches: '^\s*\S+(\s+\S+){4}\s*$'}}
    severity: warning
    message: its schedule has five fields, and the operator reads the first as seconds, so a daily backup runs every hour
    advice: Put a field for the seconds in front, as in "0 0 3 * * *".
    source: webhook
