given:
  StorageClass.storage.k8s.io hostpath: {provisioner: openebs.io/local, volumeBindingMode: WaitForFirstConsumer}
  installed Deployment openebs/provisioner: {image: "openebs/provisioner-localpv:4.0.0"}
examples:
  - {rule: binds-too-early, fails: {volumeBindingMode: Immediate}, passes: {}}
  - rule: no-clones
    given:
      PersistentVolumeClaim shop/copy: {spec: {storageClassName: hostpath, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
    fails: {spec: {dataSource: {kind: PersistentVolumeClaim, name: data}}}
    passes: {}
