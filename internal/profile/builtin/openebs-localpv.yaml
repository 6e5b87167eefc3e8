apiVersion: profile.willrun/v1
kind: Operator
name: openebs-localpv
summary: Classes and claims that OpenEBS's local provisioner refuses.
sources:
  provisioner: openebs/dynamic-localpv-provisioner at 2f165df (after v4.0.0), cmd/provisioner-localpv/app/provisioner.go
detect:
  kinds: [Deployment]
  image: provisioner-localpv

rules:
  - name: binds-too-early
    for: StorageClass.storage.k8s.io
    when: {field provisioner: openebs.io/local, field volumeBindingMode: [Immediate, unset]}
    message: it binds a claim before a node is chosen, and the provisioner makes no volume without a node
    advice: Set volumeBindingMode to WaitForFirstConsumer.
    source: provisioner
  - name: no-clones
    for: PersistentVolumeClaim
    when:
      StorageClass.storage.k8s.io/<spec.storageClassName> provisioner: openebs.io/local
      spec.dataSource.kind: [VolumeSnapshot, PersistentVolumeClaim]
    message: the provisioner of its class cannot fill a volume from a <spec.dataSource.kind>, so the claim never binds
    advice: Use a class with a CSI driver that has snapshots.
    source: provisioner
