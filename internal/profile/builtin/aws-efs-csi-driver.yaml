apiVersion: profile.willrun/v1
kind: Operator
name: aws-efs-csi-driver
summary: Storage classes and volumes that the driver refuses.
sources:
  classes: kubernetes-sigs/aws-efs-csi-driver at v2.1.0 and at a4fc6760 (after v3.4.1), pkg/driver/controller.go
  volumes: kubernetes-sigs/aws-efs-csi-driver at v1.7.0 and at a4fc6760, parseVolumeId in pkg/driver/node.go
detect:
  image: aws-efs-csi-driver

rules:
  # A class without parameters only names volumes that are made by hand.
  - name: class-incomplete
    for: StorageClass.storage.k8s.io
    when: {field provisioner: efs.csi.aws.com, keys field parameters: set}
    any: {field parameters.provisioningMode: empty, field parameters.fileSystemId: empty}
    unless: {keys field parameters: {matches: ^fileSystemId.}}
    message: it lacks <setting>, so the driver makes no volume of this class
    advice: Set provisioningMode to efs-ap, and fileSystemId to the file system's ID.
    source: classes
  - name: range-incomplete
    for: StorageClass.storage.k8s.io
    when: {field provisioner: efs.csi.aws.com, count field parameters.gidRange*: 1}
    message: it sets only one end of the range of groups, so the driver makes no volume of this class
    advice: Set both gidRangeStart and gidRangeEnd.
    source: classes
  - name: claim-needs-parameters
    for: PersistentVolumeClaim
    when:
      StorageClass.storage.k8s.io/<spec.storageClassName> provisioner: efs.csi.aws.com
      StorageClass.storage.k8s.io/<spec.storageClassName> parameters: empty
      PersistentVolume spec.storageClassName: {none: <spec.storageClassName>}
    message: its class <spec.storageClassName> has no parameters and no volume that was made by hand, so the claim never binds
    advice: Give the class provisioningMode and fileSystemId, or create a PersistentVolume of that class.
    source: classes
  - name: handle-invalid
    sensitive: true
    for: PersistentVolume
    when:
      spec.csi.driver: efs.csi.aws.com
      spec.csi.volumeHandle: {notMatches: '^((efs|s3files):)?fs-[^:./]+(:(/[^:]*|[^:f][^:]*|f[^s:][^:]*)?(:(fsap-[^:]+)?)?)?$'}
    message: its volumeHandle is not in the driver's form, so it is never mounted
    advice: Write fs-ID, fs-ID:/path or fs-ID::fsap-ID. An access point comes after two colons.
    source: volumes
