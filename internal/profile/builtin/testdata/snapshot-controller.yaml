given:
  Deployment kube-system/snapshot-controller: {image: "registry.k8s.io/sig-storage/snapshot-controller:v8.2.0"}
examples:
  - rule: crds-missing
    fails: {}
    passes: {apis: [VolumeSnapshot.snapshot.storage.k8s.io, VolumeSnapshotClass.snapshot.storage.k8s.io, VolumeSnapshotContent.snapshot.storage.k8s.io]}
  - rule: group-flag-gone
    fails: {args: [--enable-volume-group-snapshots]}
    passes: {args: [--enable-volume-group-snapshots], tag: v8.1.0}
  - rule: no-default-class
    given:
      VolumeSnapshot shop/monday: {spec: {source: {persistentVolumeClaimName: data}}}
    fails: {VolumeSnapshotClass disks: {}}
    passes: {VolumeSnapshotClass disks: {annotations: {snapshot.storage.kubernetes.io/is-default-class: "true"}}}
  - rule: not-a-csi-volume
    given:
      installed StorageClass.storage.k8s.io disks: {provisioner: rancher.io/local-path}
      VolumeSnapshot shop/monday: {spec: {source: {persistentVolumeClaimName: data}}}
      installed PersistentVolumeClaim shop/data: {spec: {storageClassName: disks}}
    fails: {}
    passes: {provisioner: ebs.csi.aws.com}
