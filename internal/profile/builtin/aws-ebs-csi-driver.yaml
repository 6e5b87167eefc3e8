apiVersion: profile.willrun/v1
kind: Operator
name: aws-ebs-csi-driver
summary: Storage classes that the driver refuses.
sources:
  classes: kubernetes-sigs/aws-ebs-csi-driver at 429e202e (after v1.64.0), pkg/driver/controller.go, constants.go and pkg/cloud/cloud.go
detect:
  image: aws-ebs-csi-driver

rules:
  - name: parameter-unknown
    for: StorageClass.storage.k8s.io
    each: keys field parameters
    when:
      field provisioner: ebs.csi.aws.com
      item:
        notMatches: '(?i)^(csi\.storage\.k8s\.io/.*|tagSpecification.*|fstype|type|iops(pergb)?|allowautoiops.*|throughput|encrypted|kmskeyid|block.*|.*inode.*|ext4.*|volumeinitializationrate)$'
    message: the driver does not know the parameter <item>, so it makes no volume of this class
    advice: Remove or correct the parameter. Zones go in allowedTopologies.
    source: classes
  - name: iops-twice
    for: StorageClass.storage.k8s.io
    when: {field provisioner: ebs.csi.aws.com, field parameters.iops: set, field parameters.iopsPerGB: set}
    message: it sets both iops and iopsPerGB, so the driver makes no volume of this class
    advice: Keep one of them.
    source: classes
