apiVersion: profile.willrun/v1
kind: Operator
name: snapshot-controller
summary: The CRDs that it waits for, and the class and the claim of each VolumeSnapshot.
sources:
  start: kubernetes-csi/external-snapshotter, cmd/snapshot-controller/main.go at v4.1.0, v8.1.0, v8.2.0 and afb2f0d85 (after v8.6.0)
  snapshots: kubernetes-csi/external-snapshotter at afb2f0d85, pkg/common-controller/snapshot_controller.go
detect:
  image: (csi-)?snapshot-controller

# There is no controller section, since managed clusters run it in their control plane.
group: snapshot.storage.k8s.io
references:
  - name: class
    from: VolumeSnapshot
    field: spec.volumeSnapshotClassName
    names: VolumeSnapshotClass
    unless: {spec.source.volumeSnapshotContentName: "*"}
    effect: the snapshot is never taken
    source: snapshots

rules:
  - name: crds-missing
    versions: ">=4.1"
    any:
      api snapshot.storage.k8s.io/v1/VolumeSnapshot: unset
      api snapshot.storage.k8s.io/v1/VolumeSnapshotClass: unset
      api snapshot.storage.k8s.io/v1/VolumeSnapshotContent: unset
    message: the CRDs of snapshot.storage.k8s.io/v1 are neither in the cluster nor in the input, so it exits at start
    advice: Apply the CRDs of external-snapshotter first.
    source: start
  - name: group-flag-gone
    versions: ">=8.2"
    when: {flag enable-volume-group-snapshots: set}
    message: version <version> no longer has <setting>, so it exits at start
    advice: Use --feature-gates=CSIVolumeGroupSnapshot=true.
    source: start
  - name: no-default-class
    for: VolumeSnapshot
    when:
      spec.source.persistentVolumeClaimName: set
      spec.volumeSnapshotClassName: unset
      VolumeSnapshotClass metadata.annotations[snapshot.storage.kubernetes.io/is-default-class]: {none: "true"}
    message: it names no class, and no VolumeSnapshotClass is the default, so the snapshot is never taken
    advice: Set volumeSnapshotClassName.
    source: snapshots
  - name: not-a-csi-volume
    for: VolumeSnapshot
    with:
      claim: {objects: PersistentVolumeClaim/*, where: {metadata.name: <spec.source.persistentVolumeClaimName>}}
    when:
      StorageClass.storage.k8s.io/<claim spec.storageClassName> provisioner: [rancher.io/local-path, openebs.io/local, "*nfs-subdir*"]
    message: its claim's class, <claim spec.storageClassName>, has no CSI driver, so the snapshot is never taken
    advice: Move the data to a class with a CSI driver, or back it up file by file.
    source: snapshots
