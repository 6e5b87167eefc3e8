given:
  StorageClass.storage.k8s.io nfs: {provisioner: nfs.csi.k8s.io, parameters: {server: nas.example, share: /k8s, subDir: a}}
  installed Deployment kube-system/csi-nfs-controller: {image: "registry.k8s.io/sig-storage/nfsplugin:v4.11.0"}
examples:
  - {rule: parameter-unknown, fails: {parameters: {path: /k8s}}, passes: {}}
  - {rule: server-missing, fails: {parameters: {server: null}}, passes: {}}
  - rule: volume-incomplete
    given:
      PersistentVolume files: {spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], csi: {driver: nfs.csi.k8s.io, volumeHandle: a}}}
    fails: {spec: {csi: {volumeAttributes: {server: nas.example, path: /k8s}}}}
    passes: {spec: {csi: {volumeAttributes: {server: nas.example, share: /k8s}}}}
