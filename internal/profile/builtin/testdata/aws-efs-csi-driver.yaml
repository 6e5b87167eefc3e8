given:
  StorageClass.storage.k8s.io efs: {provisioner: efs.csi.aws.com, parameters: {provisioningMode: efs-ap, fileSystemId: fs-0123abcd}}
  installed Deployment kube-system/efs-csi-controller: {image: "registry.example/aws-efs-csi-driver:v2.1.0"}
examples:
  - rule: class-incomplete
    fails: {parameters: {provisioningMode: null}}
    passes: {parameters: null}
  - rule: range-incomplete
    fails: {parameters: {gidRangeStart: "1000"}}
    passes: {parameters: {gidRangeStart: "1000", gidRangeEnd: "2000"}}
  - rule: claim-needs-parameters
    given:
      PersistentVolumeClaim shop/files: {spec: {storageClassName: efs, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
    fails: {StorageClass.storage.k8s.io efs: {parameters: null}}
    passes: {}
  - rule: handle-invalid
    given:
      PersistentVolume files: {spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], csi: {driver: efs.csi.aws.com}}}
    fails: {spec: {csi: {volumeHandle: "fs-0123abcd:fsap-0123abcd"}}}
    passes: {spec: {csi: {volumeHandle: "fs-0123abcd::fsap-0123abcd"}}}
