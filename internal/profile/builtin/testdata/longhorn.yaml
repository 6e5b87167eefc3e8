given:
  DaemonSet longhorn-system/longhorn-manager:
    image: longhornio/longhorn-manager:v1.9.0
    command: [longhorn-manager, daemon, --engine-image, "longhornio/longhorn-engine:v1.9.0"]
examples:
  - {rule: skips-a-minor, fails: {from: v1.7.3}, passes: {from: v1.8.1}}
  - {rule: downgrade, fails: {from: v1.10.0}, passes: {from: v1.9.0}}
  - rule: default-class-needs-nodes
    given:
      ConfigMap longhorn-system/longhorn-storageclass: {data: {storageclass.yaml: 'parameters: {numberOfReplicas: "3"}'}}
    fails: {nodes: 1}
    passes: {}
  - rule: class-needs-nodes
    given:
      StorageClass.storage.k8s.io three: {provisioner: driver.longhorn.io, parameters: {numberOfReplicas: "3"}}
    fails: {nodes: 2}
    passes: {}
  - rule: strict-local
    given:
      StorageClass.storage.k8s.io local: {provisioner: driver.longhorn.io, parameters: {dataLocality: strict-local}}
    fails: {parameters: {numberOfReplicas: "3"}}
    passes: {parameters: {numberOfReplicas: "1"}}
  - rule: no-disk
    given:
      ConfigMap longhorn-system/longhorn-default-setting: {data: {default-setting.yaml: "create-default-disk-labeled-nodes: true"}}
    fails: {}
    passes: {nodes: [{labels: {node.longhorn.io/create-default-disk: "true"}}]}
  - rule: kubelet-folder
    given:
      Deployment longhorn-system/longhorn-driver-deployer: {image: "longhornio/longhorn-manager:v1.9.0", command: [longhorn-manager, deploy-driver]}
    fails: {platform: microk8s}
    passes: {platform: microk8s, env: {KUBELET_ROOT_DIR: /var/snap/microk8s/common/var/lib/kubelet}}
  - rule: container-optimized-os
    fails: {nodes: [{os: Container-Optimized OS from Google}]}
    passes: {}
