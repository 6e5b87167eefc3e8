apiVersion: profile.willrun/v1
kind: Operator
name: csi-driver-nfs
summary: Storage classes and volumes that the driver refuses.
sources:
  classes: kubernetes-csi/csi-driver-nfs at d3b27c00 (after v4.13.4), pkg/nfs/controllerserver.go and nfs.go
  volumes: kubernetes-csi/csi-driver-nfs at d3b27c00, pkg/nfs/nodeserver.go
detect:
  image: nfsplugin

rules:
  - name: parameter-unknown
    for: StorageClass.storage.k8s.io
    each: keys field parameters
    when:
      field provisioner: nfs.csi.k8s.io
      item: {notMatches: '(?i)^(csi\.storage\.k8s\.io/.*|server|share|subdir|ondelete|mountpermissions)$'}
    message: the driver does not know the parameter <item>, so it makes no volume of this class
    advice: Name the export with server and share. Mount options go in the class's own mountOptions.
    source: classes
  - name: server-missing
    for: StorageClass.storage.k8s.io
    when: {field provisioner: nfs.csi.k8s.io, keys field parameters: set, field parameters.server: empty}
    message: it names no server, so the driver makes no volume of this class
    advice: Set the parameter server.
    source: classes
  - name: volume-incomplete
    for: PersistentVolume
    when: {spec.csi.driver: nfs.csi.k8s.io}
    any: {spec.csi.volumeAttributes.server: empty, spec.csi.volumeAttributes.share: empty}
    message: it lacks <setting>, so the driver never mounts it
    advice: Set both server and share under volumeAttributes.
    source: volumes
