given:
  Deployment nfs/provisioner:
    image: registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2
    env: {NFS_SERVER: nas.example, NFS_PATH: /k8s, PROVISIONER_NAME: example.com/nfs}
examples:
  - {rule: setting-missing, fails: {env: {NFS_SERVER: ""}}, passes: {}}
  - {rule: needs-self-link, fails: {image: "quay.io/external_storage/nfs-client-provisioner:latest"}, passes: {}}
  - rule: no-class
    fails: {StorageClass.storage.k8s.io nfs: {provisioner: fuseim.pri/ifs}}
    passes: {StorageClass.storage.k8s.io nfs: {provisioner: example.com/nfs}}
