apiVersion: profile.willrun/v1
kind: Operator
name: velero
summary: The plugin, bucket and credentials of each storage location, the node agent, and settings that a release dropped.
sources:
  backups: vmware-tanzu/velero, the validation in pkg/controller/backup_controller.go
  stores: vmware-tanzu/velero at d30d389b5 (after v1.18.1), pkg/persistence/object_store.go; velero-io/velero issues 2303 and 2394
  server: >-
    vmware-tanzu/velero, pkg/cmd/server and pkg/cmd/velero at each release from v0.11.0 to v1.18.0, and pkg/uploader/types.go at v1.17.0
  csi: vmware-tanzu/velero at v1.14.0, changelogs/CHANGELOG-1.14.md
  agent: vmware-tanzu/velero at d30d389b5, pkg/podvolume/backupper.go and pkg/nodeagent/node_agent.go
  schedules: vmware-tanzu/velero at d30d389b5, pkg/controller/schedule_controller.go
  aws: vmware-tanzu/velero-plugin-for-aws at 800bcfb, object_store.go and volume_snapshotter.go
detect:
  kinds: [Deployment]
  image: velero
components:
  agent:
    kinds: [DaemonSet]
    image: velero

group: velero.io
controller:
  kinds: [Backup, Restore, Schedule, BackupStorageLocation]
  source: backups

references:
  - name: location
    from: [Backup, Schedule]
    field: [spec.storageLocation, spec.template.storageLocation]
    names: BackupStorageLocation
    effect: the backup fails its validation
    source: backups
  - name: credential
    from: BackupStorageLocation
    field: spec.credential
    names: Secret
    effect: the location is never available
    severity: warning
    source: backups

rules:
  - name: location-incomplete
    for: BackupStorageLocation
    any: {spec.provider: empty, spec.objectStorage.bucket: empty}
    message: it lacks <setting>, so Velero cannot use it; up to 1.4, the server exits at start
    advice: Set the provider and the bucket, or remove the BackupStorageLocation.
    source: stores
  - name: bucket-has-path
    for: BackupStorageLocation
    when: {spec.objectStorage.bucket: {matches: '[^/]/+[^/]'}}
    unless: {spec.objectStorage.bucket: "arn:*"}
    message: the bucket's name <spec.objectStorage.bucket> has a slash, so Velero cannot use it
    advice: Write only the name as the bucket, and the path as objectStorage.prefix.
    source: stores
  - name: plugin-missing
    for: BackupStorageLocation
    versions: ">=1.2"
    when:
      spec.provider: [aws, azure, gcp, velero.io/aws, velero.io/azure, velero.io/gcp]
      container image: "*velero/velero:*"
    cel: >-
      ${!operator.spec.template.spec.get('initContainers', []).exists(c, (c.name +
      c.image).contains(object.spec.provider.replace('velero.io/', '')))}
    helm: initContainers
    message: no init container of Velero brings the plugin for <spec.provider>, so the location is never available
    advice: Add the provider's velero-plugin image as an init container that mounts the volume plugins at /target.
    source: stores
  - name: plugin-not-copied
    each: pod initContainers
    when:
      item image: "*velero-plugin-for-*"
      item command: unset
      item volumeMounts.mountPath: {none: [/target, /target/]}
    message: the init container <item name> mounts no volume at /target, so its plugin never reaches the server
    advice: Mount the volume plugins at /target in that container.
    source: stores
  - name: csi-plugin-twice
    versions: ">=1.14"
    when: {pod initContainers.image: "*velero-plugin-for-csi*"}
    helm: initContainers
    message: Velero <version> has the CSI plugin built in, and exits at start if an init container brings it again
    advice: Remove the init container of velero-plugin-for-csi.
    source: csi
  - name: aws-key-unknown
    for: BackupStorageLocation
    when:
      spec.provider: [aws, velero.io/aws]
      keys spec.config: [s3url, s3URL, s3_url, endpoint, url, s3forcepathstyle, s3ForcePathstyle, publicURL, resourceGroup, storageAccount]
    message: its config has a key that the AWS plugin does not know, so the location is never available
    advice: Spell the keys as the plugin does, such as region, s3Url, s3ForcePathStyle and publicUrl.
    source: aws
  - name: aws-snapshots-need-region
    for: VolumeSnapshotLocation
    when: {spec.provider: [aws, velero.io/aws], spec.config.region: empty}
    severity: warning
    message: it has no region, so the AWS plugin fails on each volume that it is to snapshot
    advice: Set config.region. If you take no snapshots, set snapshotsEnabled to false.
    source: aws
  - name: restic-flags-gone
    versions: ">=1.10"
    any: {flag default-volumes-to-restic: set, flag restic-timeout: set}
    message: Velero <version> no longer has <setting>, so it exits at start
    advice: Use --default-volumes-to-fs-backup and --fs-backup-timeout.
    source: server
  - name: restic-command-gone
    component: agent
    versions: ">=1.10"
    when: {args: restic}
    message: Velero <version> no longer has the command restic, so the pods exit at start
    advice: Use a chart of the same age as the image. It runs the command node-agent.
    source: server
  - name: image-too-old
    versions: "<1.10"
    any: {flag uploader-type: set, flag default-volumes-to-fs-backup: set, flag fs-backup-timeout: set}
    message: Velero <version> does not have <setting> yet, so it exits at start
    advice: Use Velero 1.10 or later, or a chart of the same age as the image.
    source: server
  - name: restic-uploader-gone
    versions: ">=1.17"
    when: {flag uploader-type: restic}
    helm: configuration.uploaderType
    message: Velero <version> no longer backs up with restic, so it exits at start
    advice: Set the uploader's type to kopia. Velero still restores older backups.
    fix: {flag uploader-type: kopia}
    source: server
  - name: maintenance-flags-gone
    versions: ">=1.17"
    any: {flag keep-latest-maintenance-jobs: set, flag maintenance-job-*: set}
    message: Velero <version> no longer has <setting>, so it exits at start
    advice: Move the setting to the ConfigMap that --repo-maintenance-job-configmap names.
    source: server
  - name: crds-missing
    when: {api Backup.velero.io: unset, api BackupStorageLocation.velero.io: unset}
    unless: {"metadata.labels[helm.sh/chart]": set}
    message: Velero's CRDs are neither in the cluster nor in the input, so it exits at start
    advice: Apply the CRDs of this version, for example with `velero install --crds-only`.
    source: server
  - name: crds-incomplete
    versions: ">=1.2"
    when: {api Backup.velero.io: set, api PodVolumeBackup.velero.io: set}
    any:
      api BackupStorageLocation.velero.io: unset
      api DeleteBackupRequest.velero.io: unset
      api DownloadRequest.velero.io: unset
      api PodVolumeRestore.velero.io: unset
      api Restore.velero.io: unset
      api Schedule.velero.io: unset
      api ServerStatusRequest.velero.io: unset
      api VolumeSnapshotLocation.velero.io: unset
    unless: {"metadata.labels[helm.sh/chart]": set}
    message: Velero exits at start unless it finds all of its CRDs, and neither the cluster nor the input has <setting>
    advice: Apply the CRDs of this version, for example with `velero install --crds-only`.
    source: server
  - name: crds-outdated
    versions: ">=1.12"
    when: {api Backup.velero.io: set, api PodVolumeBackup.velero.io: set, api DataUpload.velero.io: unset}
    # The chart upgrades them in a hook.
    unless: {"metadata.labels[helm.sh/chart]": set}
    message: the cluster's CRDs are those of an older Velero, so <version> exits at start
    advice: Apply the CRDs of this version, for example with `velero install --crds-only`.
    source: server
  - name: no-node-agent
    for: [Backup, Schedule]
    versions: ">=1.10"
    when: {addon velero/agent: unset}
    any:
      spec.defaultVolumesToFsBackup: true
      spec.template.defaultVolumesToFsBackup: true
      spec.snapshotMoveData: true
      spec.template.snapshotMoveData: true
    message: <setting> needs Velero's node agent, which does not run, so no volume is backed up
    advice: Set deployNodeAgent to true in Velero's chart.
    source: agent
  - name: schedule-invalid
    for: Schedule
    when: {spec.schedule: {notMatches: '^\s*((CRON_)?TZ=\S+\s+)?(@.+|\S+(\s+\S+){4})\s*$'}}
    message: its schedule does not have five fields, so Velero never starts a backup
    advice: Write minute, hour, day, month and weekday, as in "0 3 * * *".
    source: schedules
  - name: other-namespace
    for: [Backup, Restore, Schedule, BackupStorageLocation]
    when: {count addon velero: 1}
    cel: ${object.metadata['namespace'] != flags.get('namespace', ns)}
    message: Velero runs in the namespace ${ns} and looks only there, so it never sees this
    advice: Put it in Velero's namespace. A backup names what it covers in includedNamespaces.
    source: server
