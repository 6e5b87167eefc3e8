apiVersion: profile.willrun/v1
kind: Operator
name: cloudnative-pg
summary: The pods and claims of each Cluster and Pooler, what they name, and the Secrets and Services that they get.
sources:
  instances: cloudnative-pg/cloudnative-pg at v1.30.2, pods.go, jobs.go and volumes.go in pkg/specs, and pkg/reconciler/persistentvolumeclaim
  pooler: cloudnative-pg/cloudnative-pg at v1.30.2, pkg/specs/pgbouncer/deployments.go
  settings: cloudnative-pg/cloudnative-pg at a95a534db (after v1.30.0), internal/configuration/configuration.go
  types: cloudnative-pg/cloudnative-pg at a95a534db (after v1.30.0), api/v1, and the suffixes in api/v1/cluster_types.go
  webhook: cloudnative-pg/cloudnative-pg at a95a534db, cluster_webhook.go and scheduledbackup_webhook.go in internal/webhook/v1
  fixed: cloudnative-pg/cloudnative-pg at a95a534db, FixedConfigurationParameters in pkg/postgres/configuration.go
  backups: >-
    cloudnative-pg/cloudnative-pg at a95a534db, internal/controller/backup_controller.go; cloudnative-pg/postgres-containers issue 276
  plugins: cloudnative-pg/cloudnative-pg at a95a534db, PhaseUnknownPlugin in api/v1; the Barman Cloud plugin's guide to installing it
  owner: cloudnative-pg/cloudnative-pg at a95a534db, internal/management/controller/instance_controller.go and docs/src/bootstrap.md
reads:
  env: [WATCH_NAMESPACE, INHERITED_LABELS]
  kinds: [Cluster.postgresql.cnpg.io, Pooler.postgresql.cnpg.io]
  fields:
    Cluster.postgresql.cnpg.io:
      - spec.{affinity,podSecurityContext,securityContext,seccompProfile,ephemeralVolumeSource,ephemeralVolumesSizeLimit}
      - spec.{storage,walStorage,tablespaces.name,tablespaces.storage,imageName,imageCatalogRef}
    Pooler.postgresql.cnpg.io: [spec.cluster]
proved: 1.30.2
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
  - {from: [Cluster, Pooler], kind: ServiceAccount, name: <metadata.name>, source: types}
  - {from: Pooler, kind: Service, name: <metadata.name>, source: types}

variables:
  # On OpenShift the operator leaves the pod's security context to the platform.
  isOpenShift: ${cluster.list('SecurityContextConstraints.security.openshift.io', '') != []}
  inherited: ${env.get('INHERITED_LABELS', '').split(',').map(glob, '^' + glob.trim().replace('*', '[^/]*') + '$')}
  locked:
    privileged: false
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    runAsNonRoot: true
    capabilities: {drop: [ALL]}

pods:
  - name: instance
    for: Cluster
    unless:
      metadata.annotations[cnpg.io/hibernation]: "on"
      metadata.annotations[cnpg.io/reconciliationLoop]: disabled
    count: <spec.instances|1>
    variables: &variables
      instance: <metadata.name>-<number>
      spec: ${object.get('spec', {})}
      image: <spec.imageName|env POSTGRES_IMAGE_NAME|ghcr.io/cloudnative-pg/postgresql:18.7-system-trixie>
      seccomp: "${spec.get('seccompProfile', {'type': 'RuntimeDefault'})}"
      context: "${merge(locked, {'seccompProfile': seccomp})}"
      podContext:
        runAsUser: <spec.postgresUID|26>
        runAsGroup: <spec.postgresGID|26>
        seccompProfile: ${seccomp}
        # A podSecurityContext of the Cluster turns these two defaults off.
        runAsNonRoot: "${has(spec.podSecurityContext) ? null : true}"
        fsGroup: "${has(spec.podSecurityContext) ? null : group}"
      group: <spec.postgresGID|26>
      apart:
        topologyKey: <spec.affinity.topologyKey|kubernetes.io/hostname>
        labelSelector:
          matchExpressions:
            - {key: cnpg.io/cluster, operator: In, values: [<metadata.name>]}
            - {key: cnpg.io/podRole, operator: In, values: [instance]}
      antiAffinity: >-
        ${!spec.?affinity.?enablePodAntiAffinity.orValue(true) ? null :
        spec.?affinity.?podAntiAffinityType.orValue('') == 'required' ? {'requiredDuringSchedulingIgnoredDuringExecution': [apart]} :
        {'preferredDuringSchedulingIgnoredDuringExecution': [{'weight': 100, 'podAffinityTerm': apart}]}}
      # Each has the name of its volume, the end of its claim's name, and the settings.
      disks: >-
        ${[['pgdata', '', spec.get('storage', {})]] + (has(spec.walStorage) ? [['pg-wal', '-wal', spec.walStorage]] : []) +
        spec.get('tablespaces', []).map(t, cel.bind(name, 'tbs-' + t.name.lowerAscii().replace('_', '-').replace('$', '-'),
        [name, '-' + name, t.storage]))}
      labels:
        cnpg.io/cluster: <metadata.name>
        cnpg.io/instanceName: ${instance}
        app.kubernetes.io/name: postgresql
        app.kubernetes.io/instance: <metadata.name>
        app.kubernetes.io/version: unknown
        app.kubernetes.io/component: database
        app.kubernetes.io/managed-by: cloudnative-pg
      own: "${object.metadata.get('labels', {}).transformMap(key, value, inherited.exists(glob, key.matches(glob)), value)}"
      pod:
        serviceAccountName: <spec.serviceAccountName|metadata.name>
        securityContext: "${isOpenShift ? null : podContext}"
        affinity: {podAntiAffinity: "${antiAffinity}"}
        initContainers:
          - name: bootstrap-controller
            image: <env OPERATOR_IMAGE_NAME|container image>
            securityContext: ${context}
        volumes: >-
          ${disks.map(d, {'name': d[0], 'persistentVolumeClaim': {'claimName': instance + d[1]}}) +
          [has(spec.ephemeralVolumeSource) ? {'name': 'scratch-data', 'ephemeral': spec.ephemeralVolumeSource} :
          {'name': 'scratch-data', 'emptyDir': {?'sizeLimit': spec.?ephemeralVolumesSizeLimit.?temporaryData}},
          {'name': 'shm', 'emptyDir': {'medium': 'Memory', ?'sizeLimit': spec.?ephemeralVolumesSizeLimit.?shm}}]}
      postgres:
        name: postgres
        image: ${image}
        securityContext: ${context}
        ports: [{name: postgresql, containerPort: 5432}, {name: metrics, containerPort: 9187}, {name: status, containerPort: 8000}]
        livenessProbe: {httpGet: {path: /healthz, port: 8000}}
        readinessProbe: {httpGet: {path: /readyz, port: 8000}}
    object:
      kind: Pod
      metadata:
        name: ${instance}
        labels: "${merge(merge(own, labels), {'cnpg.io/podRole': 'instance'})}"
      spec: "${merge(pod, {'containers': [postgres]})}"
      claims: &claims >-
        ${disks.map(d, {'metadata': {'name': instance + d[1]}, 'spec': merge(merge({'accessModes': ['ReadWriteOnce']},
        d[2].get('pvcTemplate', null)), {?'storageClassName': d[2].?storageClass, 'resources': {'requests': {?'storage': d[2].?size}}})})}
    copy: &copy
      pod.tolerations: spec.affinity.tolerations
      pod.nodeSelector: spec.affinity.nodeSelector
      pod.affinity.nodeAffinity: spec.affinity.nodeAffinity
      pod.affinity.podAffinity: spec.affinity.additionalPodAffinity
      pod.topologySpreadConstraints: spec.topologySpreadConstraints
      pod.priorityClassName: spec.priorityClassName
      pod.schedulerName: spec.schedulerName
      pod.containers.resources: spec.resources
      pod.containers.imagePullPolicy: spec.imagePullPolicy
      pod.containers.securityContext.capabilities: spec.securityContext.capabilities
      pod.initContainers.resources: spec.resources
      pod.initContainers.imagePullPolicy: spec.imagePullPolicy
      pod.initContainers.securityContext.capabilities: spec.securityContext.capabilities
    add: &add
      template.metadata.labels: spec.inheritedMetadata.labels
      template.metadata.annotations: spec.inheritedMetadata.annotations
      pod.securityContext: spec.podSecurityContext
      pod.containers.securityContext: spec.securityContext
      pod.initContainers.securityContext: spec.securityContext
      pod.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution:
        spec.affinity.additionalPodAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution
    fields: &fields
      - {field: storage, from: spec.storage, syntax: "or from walStorage or tablespaces, for their claims"}
    doubt: "${'cnpg.io/podPatch' in object.metadata.get('annotations', {}) ? 'the annotation cnpg.io/podPatch changes it' : ''}"
    source: instances

  # The first instance waits for this Job, which fills its volumes.
  - name: initdb
    for: Cluster
    with:
      instances:
        objects: Pod/*
        where:
          metadata.labels[cnpg.io/cluster]: <metadata.name>
          metadata.labels[cnpg.io/podRole]: instance
    unless:
      instances: set
      spec.bootstrap.recovery: set
      spec.bootstrap.pg_basebackup: set
      spec.bootstrap.initdb.import: set
      metadata.annotations[cnpg.io/hibernation]: "on"
      metadata.annotations[cnpg.io/reconciliationLoop]: disabled
    first: true
    count: 1
    variables: *variables
    object:
      kind: Job
      metadata: {name: "${instance}-initdb"}
      spec:
        template:
          metadata:
            labels: "${merge(merge(own, labels), {'cnpg.io/jobRole': 'initdb'})}"
          spec: "${merge(pod, {'restartPolicy': 'Never', 'containers': [{'name': 'initdb', 'image': image, 'securityContext': context}]})}"
      claims: *claims
    copy: *copy
    add: *add
    fields: *fields
    source: instances

  - name: pooler
    for: Pooler
    variables:
      database: ${cluster.find('Cluster.postgresql.cnpg.io', object.metadata['namespace'], object.spec.cluster.name)}
      seccomp: "${database.spec.get('seccompProfile', {'type': 'RuntimeDefault'})}"
      given: "${database.spec.get('securityContext', {})}"
      context: "${merge(merge(locked.transformMap(key, value, !(key in given), value), {'seccompProfile': seccomp}), given)}"
      podContext: {runAsUser: 998, runAsGroup: 996, fsGroup: 996, runAsNonRoot: true, seccompProfile: "${seccomp}"}
    cel: ${database != null}
    object:
      kind: Deployment
      metadata: {name: <metadata.name>}
      spec:
        replicas: <spec.instances|1>
        template:
          metadata:
            labels:
              cnpg.io/poolerName: <metadata.name>
              cnpg.io/cluster: <spec.cluster.name>
              cnpg.io/podRole: pooler
              app.kubernetes.io/name: postgresql
              app.kubernetes.io/instance: <spec.cluster.name>
              app.kubernetes.io/component: pooler
              app.kubernetes.io/managed-by: cloudnative-pg
          spec:
            serviceAccountName: <spec.serviceAccountName|metadata.name>
            securityContext: "${isOpenShift ? null : podContext}"
            initContainers:
              - name: bootstrap-controller
                image: <env OPERATOR_IMAGE_NAME|container image>
                resources: <spec.template.spec.resources>
                securityContext: ${context}
            containers:
              - name: pgbouncer
                image: <spec.pgbouncer.image|env PGBOUNCER_IMAGE_NAME|ghcr.io/cloudnative-pg/pgbouncer:1.26.1>
                ports: [{name: pgbouncer, containerPort: 5432}, {name: metrics, containerPort: 9127}]
                readinessProbe: {tcpSocket: {port: 5432}}
                securityContext: ${context}
            volumes: [{name: scratch-data, emptyDir: {}}]
    patch:
      template: spec.template
    source: pooler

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
