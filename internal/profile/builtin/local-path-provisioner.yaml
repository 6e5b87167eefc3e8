apiVersion: profile.willrun/v1
kind: Operator
name: local-path-provisioner
summary: The helper pod that makes each folder, and classes and paths that the provisioner refuses.
sources:
  provisioner: rancher/local-path-provisioner at v0.0.32, v0.0.33 and 9fa2a62e (after v0.0.37), provisioner.go
detect:
  kinds: [Deployment]
  image: local-path-provisioner
files:
  config: {flag: config, path: /etc/config/config.json}

rules:
  - name: binds-too-early
    for: StorageClass.storage.k8s.io
    when: {field provisioner: "*local-path*", field volumeBindingMode: [Immediate, unset], config nodePathMap: set}
    message: it binds a claim before a node is chosen, and the provisioner makes no volume without a node
    advice: Set volumeBindingMode to WaitForFirstConsumer.
    source: provisioner
  - name: path-not-offered
    for: StorageClass.storage.k8s.io
    when:
      field provisioner: "*local-path*"
      config nodePathMap: set
      field parameters.nodePath: set
      config nodePathMap.paths: {none: [<field parameters.nodePath>, <field parameters.nodePath>/]}
    message: its nodePath is not among the paths of the provisioner's nodePathMap, so it gets no volume
    advice: Add <field parameters.nodePath> to nodePathMap in config.json.
    source: provisioner
  - name: pattern-unsafe
    for: StorageClass.storage.k8s.io
    versions: ">=0.0.33"
    when:
      field provisioner: "*local-path*"
      field parameters.pathPattern: {notMatches: '^\{\{-?\s*\.PVC\.Namespace\s*-?\}\}/\{\{-?\s*\.PVC\.Name\s*-?\}\}/'}
    unless:
      field parameters.allowUnsafePathPattern: true
      metadata.annotations.allowUnsafePathPattern: true
    message: its pathPattern does not start with the claim's namespace and name, so version <version> makes no volume of this class
    advice: Start the pattern with {{ .PVC.Namespace }}/{{ .PVC.Name }}/, or set the parameter allowUnsafePathPattern to "true".
    source: provisioner
  - name: paths-conflict
    when: {config nodePathMap: set, config sharedFileSystemPath: {matches: .}}
    message: its configuration has both nodePathMap and sharedFileSystemPath, so it makes no volume
    advice: Keep one of them.
    source: provisioner
  - name: path-relative
    when: {config nodePathMap.paths: {notMatches: ^/.}}
    message: a path of its nodePathMap is relative or the root, so it exits at start
    advice: Write a folder's absolute path.
    source: provisioner

pods:
  - name: helper
    when: {config nodePathMap.paths: set}
    object:
      kind: Pod
      metadata: {name: helper-pod}
      spec:
        restartPolicy: Never
        tolerations: [{operator: Exists}]
        containers: [{name: helper-pod, image: "${container.image}"}]
        volumes: [{name: data, hostPath: {path: "<config nodePathMap[0].paths[0]>", type: DirectoryOrCreate}}]
    source: provisioner
