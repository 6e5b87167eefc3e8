apiVersion: profile.willrun/v1
kind: Operator
name: nfs-subdir-external-provisioner
summary: The settings that it needs, the name by which a class finds it, and old releases on a newer Kubernetes.
sources:
  start: kubernetes-sigs/nfs-subdir-external-provisioner at 59a3ca2 (after v4.0.2), cmd/nfs-subdir-external-provisioner/provisioner.go
  selflink: kubernetes-sigs/nfs-subdir-external-provisioner issue 25; kubernetes/kubernetes issue 118582
detect:
  kinds: [Deployment, StatefulSet]
  image: nfs-subdir-external-provisioner|nfs-client-provisioner(-arm)?

rules:
  - name: setting-missing
    any: {env NFS_SERVER: empty, env NFS_PATH: empty, env PROVISIONER_NAME: empty}
    message: it has no value for <setting>, so it exits at start
    advice: Set nfs.server and nfs.path in the chart, or the three variables NFS_SERVER, NFS_PATH and PROVISIONER_NAME.
    source: start
  - name: needs-self-link
    when: {container image: "*external_storage/nfs-client-provisioner*", kubernetes: ">=1.20"}
    message: this image needs the field selfLink, which Kubernetes has not set since 1.20, so it makes no volume
    advice: Use nfs-subdir-external-provisioner v4.0.2 or later.
    source: selflink
  - name: no-class
    when:
      env PROVISIONER_NAME: set
      StorageClass.storage.k8s.io provisioner: {matches: 'nfs|fuseim'}
    unless:
      StorageClass.storage.k8s.io provisioner: [<env PROVISIONER_NAME>, nfs.csi.k8s.io]
    severity: warning
    message: it answers to the name <env PROVISIONER_NAME>, and the cluster's NFS classes name another provisioner, so it makes no volume
    advice: Write the same name in PROVISIONER_NAME and in the class's provisioner.
    source: start
