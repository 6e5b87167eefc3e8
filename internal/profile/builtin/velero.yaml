apiVersion: profile.willrun/v1
kind: Operator
name: velero
summary: The storage location of each backup and schedule, and its credentials.
sources:
  backups: vmware-tanzu/velero, the validation in pkg/controller/backup_controller.go
detect:
  kinds: [Deployment]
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
