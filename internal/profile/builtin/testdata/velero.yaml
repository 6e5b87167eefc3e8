given:
  Deployment backup/velero:
    image: velero/velero:v1.17.0
    args: [server]
    pod:
      volumes: [{name: plugins, emptyDir: {}}]
      initContainers: [{name: plugin, image: "velero/velero-plugin-for-aws:v1.13.0", volumeMounts: [{name: plugins, mountPath: /target}]}]
  BackupStorageLocation backup/default: {spec: {provider: aws, objectStorage: {bucket: copies}}}
examples:
  - rule: location-incomplete
    fails: {BackupStorageLocation backup/default: {spec: {provider: ""}}}
    passes: {}
  - rule: bucket-has-path
    fails: {BackupStorageLocation backup/default: {spec: {objectStorage: {bucket: copies/prod}}}}
    passes: {}
  - rule: plugin-missing
    fails: {BackupStorageLocation backup/default: {spec: {provider: gcp}}}
    passes: {BackupStorageLocation backup/default: {spec: {provider: velero.io/aws}}}
  - rule: plugin-not-copied
    fails: {pod: {initContainers: [{name: plugin, image: "velero/velero-plugin-for-aws:v1.13.0"}]}}
    passes: {}
  - rule: csi-plugin-twice
    fails: {pod: &csi {initContainers: [{name: csi, image: "velero/velero-plugin-for-csi:v0.7.1"}]}}
    passes: {tag: v1.13.2, pod: *csi}
  - rule: aws-key-unknown
    fails: {BackupStorageLocation backup/default: {spec: {config: {s3url: "http://minio:9000"}}}}
    passes: {BackupStorageLocation backup/default: {spec: {config: {s3Url: "http://minio:9000"}}}}
  - rule: aws-snapshots-need-region
    fails: {VolumeSnapshotLocation backup/default: {spec: {provider: aws}}}
    passes: {VolumeSnapshotLocation backup/default: {spec: {provider: aws, config: {region: eu-west-1}}}}
  - rule: restic-flags-gone
    fails: {args: [server, --default-volumes-to-restic]}
    passes: {tag: v1.9.7, args: [server, --default-volumes-to-restic]}
  - rule: restic-command-gone
    fails: {DaemonSet backup/restic: {image: "velero/velero:v1.10.0", args: [restic, server]}}
    passes: {DaemonSet backup/restic: {image: "velero/velero:v1.9.7", args: [restic, server]}}
  - rule: image-too-old
    fails: {tag: v1.9.7, args: [server, --uploader-type=restic]}
    passes: {tag: v1.10.0, args: [server, --uploader-type=restic]}
  - rule: restic-uploader-gone
    fails: {args: [server, --uploader-type=restic]}
    passes: {tag: v1.16.2, args: [server, --uploader-type=restic]}
  - rule: maintenance-flags-gone
    fails: {args: [server, --keep-latest-maintenance-jobs=3]}
    passes: {tag: v1.16.2, args: [server, --keep-latest-maintenance-jobs=3]}
  - rule: crds-outdated
    fails: {apis: [Backup.velero.io, PodVolumeBackup.velero.io]}
    passes: {apis: [Backup.velero.io, PodVolumeBackup.velero.io, DataUpload.velero.io]}
  - rule: no-node-agent
    given:
      Schedule backup/nightly: {spec: {schedule: "0 3 * * *", template: {defaultVolumesToFsBackup: true}}}
    fails: {}
    passes: {DaemonSet backup/node-agent: {image: "velero/velero:v1.17.0", args: [node-agent, server]}}
  - rule: schedule-invalid
    fails: {Schedule backup/nightly: {spec: {schedule: "0 0 3 * * *"}}}
    passes: {Schedule backup/nightly: {spec: {schedule: "CRON_TZ=Europe/Oslo 0 3 * * *"}}}
  - rule: other-namespace
    fails: {Schedule shop/nightly: {spec: {schedule: "@daily"}}}
    passes: {Schedule backup/nightly: {spec: {schedule: "@daily"}}}
  - {rule: crds-missing, fails: {BackupStorageLocation backup/default: null}, passes: {}}
  - rule: crds-incomplete
    given: {tag: v1.2.0}
    fails: {apis: [Backup.velero.io, PodVolumeBackup.velero.io]}
    passes:
      apis:
        - Backup.velero.io
        - DeleteBackupRequest.velero.io
        - DownloadRequest.velero.io
        - PodVolumeBackup.velero.io
        - PodVolumeRestore.velero.io
        - Restore.velero.io
        - Schedule.velero.io
        - ServerStatusRequest.velero.io
        - VolumeSnapshotLocation.velero.io
