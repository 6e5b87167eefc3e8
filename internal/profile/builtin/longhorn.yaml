apiVersion: profile.willrun/v1
kind: Operator
name: longhorn
summary: The DaemonSets that take none of the chart's tolerations, upgrades that it refuses, and replicas that need more nodes.
sources:
  engine: longhorn/longhorn-manager at 5ddaa369f (after v1.12.1), controller/engine_image_controller.go
  plugin: longhorn/longhorn-manager at v1.6.0 and at 5ddaa369f, csi/deployment.go and csi/deployment_util.go
  iscsi: longhorn/longhorn issue 7233
  settings: longhorn/longhorn-manager at 5ddaa369f, types/setting.go and datastore/longhorn.go; the chart's templates/default-setting.yaml
  upgrades: longhorn/longhorn-manager at v1.5.0 and at 5ddaa369f, upgrade/util/util.go
  volumes: longhorn/longhorn-manager at 5ddaa369f, types/types.go, types/setting.go and csi/util.go
  kubelet: longhorn/longhorn-manager at 5ddaa369f, app/get_proc_arg.go, which looks only for a process named kubelet or k3s
  cos: longhorn/longhorn at v1.7.0, deploy/prerequisite/longhorn-gke-cos-node-agent.yaml
reads:
  kinds: [Setting.longhorn.io]
  configMaps: [longhorn-default-setting]
  env: [KUBELET_ROOT_DIR, CSI_*_IMAGE]
  fields:
    Setting.longhorn.io/taint-toleration: [value]
    Setting.longhorn.io/system-managed-components-node-selector: [value]
    Setting.longhorn.io/priority-class: [value]
    ConfigMap/longhorn-default-setting: [default-setting.yaml]
detect:
  kinds: [DaemonSet]
  image: .*longhorn-manager
  when: ${'engine-image' in flags}
components:
  deployer:
    kinds: [Deployment]
    image: .*longhorn-manager
    argument: deploy-driver
versions: ">=1.6 <1.13"

variables:
  defaults: ${fromYAML(cluster.data('ConfigMap', ns, 'longhorn-default-setting').get('default-setting.yaml', ''))}
  # What the ConfigMap does not set stays as it was set in Longhorn itself.
  setting: >-
    ${{'taint-toleration': 0, 'system-managed-components-node-selector': 0, 'priority-class': 0}.transformMap(name, unused,
    string(defaults.get(name, cluster.find('Setting.longhorn.io', ns, name).get('value', ''))).trim())}
  tolerationTexts: "${setting['taint-toleration'] == '' ? [] : setting['taint-toleration'].replace(' ', '').split(';')}"
  tolerationsParse: ${tolerationTexts.all(t, t.matches('^[^:]*:(NoSchedule|NoExecute|PreferNoSchedule)?$'))}
  selectorTexts: ${setting['system-managed-components-node-selector'].split(';').filter(t, t != '')}
  placement:
    serviceAccountName: ${flags.get('service-account', 'longhorn-service-account')}
    priorityClassName: ${setting['priority-class']}
    tolerations: >-
      ${!tolerationsParse ? [] : tolerationTexts.map(t, cel.bind(pair, t.split(':')[0].split('='),
      {'key': pair[0], 'operator': size(pair) == 1 ? 'Exists' : 'Equal', 'value': size(pair) == 1 ? null : pair[1], 'effect': t.split(':')[1]}))}
    nodeSelector: "${selectorTexts.map(t, t.split(':')).transformMapEntry(i, pair, size(pair) == 2, {pair[0].trim(): pair[1].trim()})}"
  deployer: >-
    ${cel.bind(found, cluster.find('Deployment.apps', ns, 'longhorn-driver-deployer'), found == null ? {} :
    found.spec.template.spec.containers[0].get('env', []).transformMapEntry(i, e, has(e.value), {e.name: e.value}))}
  # Where no folder is given Longhorn looks it up on a node, so willrun takes the one that is usual there.
  kubelet: >-
    ${deployer.get('KUBELET_ROOT_DIR', nodes.exists(n, n.?status.?nodeInfo.?kubeletVersion.orValue('').contains('+k0s')) ? '/var/lib/k0s/kubelet' : '/var/lib/kubelet')}
  pluginPaths:
    - [kubernetes-csi-dir, "${kubelet}/plugins/kubernetes.io/csi"]
    - [registration-dir, "${kubelet}/plugins_registry"]
    - [socket-dir, "${kubelet}/plugins/driver.longhorn.io"]
    - [pods-mount-dir, "${kubelet}/pods"]
    - [host-dev, /dev]
    - [host-sys, /sys]
    - [lib-modules, /lib/modules]

workloads:
  - source: engine
    object:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: engine-image
        namespace: ${ns}
        labels: &engine {longhorn.io/component: engine-image, longhorn.io/engine-image: predicted}
      spec:
        selector: {matchLabels: *engine}
        template:
          metadata: {labels: *engine}
          spec: >-
            ${merge(placement, {
            'containers': [{'name': 'engine-image', 'image': flags.get('engine-image', ''), 'securityContext': {'privileged': true},
            'readinessProbe': {'exec': {'command': ['sh']}}, 'livenessProbe': {'exec': {'command': ['sh']}},
            'volumeMounts': [{'name': 'data', 'mountPath': '/data/'}]}],
            'volumes': [{'name': 'data', 'hostPath': {'path': '/var/lib/longhorn/engine-binaries'}}]})}
    fields: &fields
      - {field: tolerations, value: defaultSettings.taintToleration, syntax: "one string, as in key=value:NoSchedule;key:NoExecute"}
      - {field: nodeSelector, value: defaultSettings.systemManagedComponentsNodeSelector, syntax: "one string, as in key:value;key:value"}
      - {field: priorityClassName, value: defaultSettings.priorityClass}

  - source: plugin
    object:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: longhorn-csi-plugin
        namespace: ${ns}
      spec:
        selector: {matchLabels: {app: longhorn-csi-plugin}}
        template:
          metadata: {labels: {app: longhorn-csi-plugin}}
          spec: >-
            ${merge(placement, {'containers': [
            {'name': 'node-driver-registrar', 'image': deployer.get('CSI_NODE_DRIVER_REGISTRAR_IMAGE', container.image), 'securityContext': {'privileged': true}},
            {'name': 'longhorn-liveness-probe', 'image': deployer.get('CSI_LIVENESS_PROBE_IMAGE', container.image)},
            {'name': 'longhorn-csi-plugin', 'image': flags.get('manager-image', container.image),
            'securityContext': {'privileged': true, 'allowPrivilegeEscalation': true, 'capabilities': {'add': ['SYS_ADMIN']}},
            'volumeMounts': pluginPaths.map(p, {'name': p[0], 'mountPath': p[1]})}],
            'volumes': pluginPaths.map(p, {'name': p[0], 'hostPath': {'path': p[1]}})})}
    fields: *fields

checks:
  - name: needs-iscsi
    source: iscsi
    only: check
    when: ${input.has(operator) && pods.all(p, !has(p.status.containerStatuses))}
    severity: info
    message: its manager exits on a node that lacks open-iscsi, which no object shows
    advice: Make sure that iscsiadm is installed on each node.
  - name: toleration-syntax
    source: settings
    when: ${!tolerationsParse}
    severity: warning
    value: defaultSettings.taintToleration
    message: Longhorn cannot parse the setting taint-toleration, so the pods that it makes are taken to tolerate nothing
    advice: Write defaultSettings.taintToleration as one string, such as key=value:NoSchedule;key:NoExecute.

files:
  config: {configMap: longhorn-default-setting, key: default-setting.yaml}
  class: {configMap: longhorn-storageclass, key: storageclass.yaml}

rules:
  - name: skips-a-minor
    versions: ">=1.5"
    when: {minors: {above: 1}}
    unless: {flag upgrade-version-check: false}
    message: Longhorn refuses to go from <installed version> to <version>, since that skips a minor version, and its manager exits
    advice: Upgrade one minor version at a time.
    source: upgrades
  - name: downgrade
    versions: ">=1.5"
    when: {minors: {below: 0}}
    unless: {flag upgrade-version-check: false}
    message: Longhorn refuses to go back from <installed version> to <version>, and its manager exits
    advice: Stay on the installed version, or restore a system backup into a new install.
    source: upgrades
  - name: default-class-needs-nodes
    when: {class parameters.numberOfReplicas: {above: <nodes>}}
    unless: {config replica-soft-anti-affinity: true}
    severity: warning
    helm: persistence.defaultClassReplicaCount
    message: >-
      its default class keeps <class parameters.numberOfReplicas> replicas, one a node, and it runs on <nodes>, so each volume stays
      degraded
    advice: Set persistence.defaultClassReplicaCount to the number of nodes.
    source: volumes
  - name: class-needs-nodes
    for: StorageClass.storage.k8s.io
    when: {field provisioner: driver.longhorn.io, field parameters.numberOfReplicas: {above: <nodes>}}
    unless: {config replica-soft-anti-affinity: true, field parameters.replicaSoftAntiAffinity: enabled}
    severity: warning
    message: it keeps <field parameters.numberOfReplicas> replicas, one a node, and the cluster has <nodes>, so each volume stays degraded
    advice: Lower numberOfReplicas to the number of nodes.
    source: volumes
  - name: strict-local
    for: StorageClass.storage.k8s.io
    when:
      field provisioner: driver.longhorn.io
      field parameters.dataLocality: strict-local
      field parameters.numberOfReplicas: {above: 1}
    message: a strict-local volume can have only one replica, so Longhorn makes no volume of this class
    advice: Set numberOfReplicas to "1".
    source: volumes
  - name: no-disk
    when:
      config create-default-disk-labeled-nodes: true
      Node metadata.labels[node.longhorn.io/create-default-disk]: {none: ["true", config]}
      Node.longhorn.io: unset
    severity: warning
    helm: defaultSettings.createDefaultDiskLabeledNodes
    message: >-
      it makes disks only on nodes with the label node.longhorn.io/create-default-disk, and no node has it, so no volume gets a replica
    advice: Give the storage nodes that label, with the value true.
    source: volumes
  - name: kubelet-folder
    component: deployer
    when: {platform: microk8s, env KUBELET_ROOT_DIR: empty, flag kubelet-root-dir: unset}
    severity: warning
    helm: csi.kubeletRootDir
    message: it cannot find the kubelet's folder on MicroK8s, and exits before it deploys the CSI driver
    advice: Set csi.kubeletRootDir to <path kubelet>.
    source: kubelet
  - name: container-optimized-os
    when: {node os: Container-Optimized OS*}
    unless: {DaemonSet.apps metadata.name: "*gke-cos*"}
    severity: warning
    message: Container-Optimized OS has no iscsiadm, so the manager exits there
    advice: Use Ubuntu nodes, or install Longhorn's longhorn-gke-cos-node-agent first.
    source: cos
