given:
  StorageClass.storage.k8s.io local-path: {provisioner: rancher.io/local-path, volumeBindingMode: WaitForFirstConsumer}
  Deployment local-path/provisioner:
    image: rancher/local-path-provisioner:v0.0.33
    args: [start, --config, /etc/config/config.json]
    files: {/etc/config/config.json: {nodePathMap: [{node: DEFAULT_PATH_FOR_NON_LISTED_NODES, paths: [/opt/volumes]}]}}
examples:
  - {rule: binds-too-early, fails: {volumeBindingMode: null}, passes: {}}
  - {rule: path-not-offered, fails: {parameters: {nodePath: /data}}, passes: {parameters: {nodePath: /opt/volumes}}}
  - rule: pattern-unsafe
    fails: {parameters: {pathPattern: "{{ .PVC.Namespace }}-{{ .PVC.Name }}"}}
    passes: {parameters: {pathPattern: "{{ .PVC.Namespace }}/{{ .PVC.Name }}/"}}
  - rule: paths-conflict
    fails: {Deployment local-path/provisioner: {files: {/etc/config/config.json: {sharedFileSystemPath: /shared}}}}
    passes: {}
  - rule: path-relative
    fails: {Deployment local-path/provisioner: {files: {/etc/config/config.json: {nodePathMap: [{node: a, paths: [data]}]}}}}
    passes: {}
  - pods: helper
    fails: {installed Namespace local-path: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
    passes: {}
