given:
  StorageClass.storage.k8s.io gp3: {provisioner: ebs.csi.aws.com, parameters: {type: gp3, fsType: ext4, tagSpecification_1: a=b}}
  installed Deployment kube-system/ebs-csi-controller: {image: "registry.example/aws-ebs-csi-driver:v1.45.0"}
examples:
  - rule: parameter-unknown
    fails: {parameters: {zones: eu-west-1a}}
    passes: {}
  - rule: iops-twice
    fails: {parameters: {iops: "3000", iopsPerGB: "50"}}
    passes: {parameters: {iops: "3000"}}
