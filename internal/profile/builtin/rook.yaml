apiVersion: profile.willrun/v1
kind: Operator
name: rook
summary: The monitors, managers and OSD sets of a CephCluster, the Ceph that each release runs, and pools that need more nodes.
sources:
  cluster: rook/rook at d0c3b9ce6 (after v1.20.6), pkg/operator/ceph/cluster/cluster.go and predicate.go, and at v1.5.0 to v1.8.0
  versions: rook/rook, pkg/operator/ceph/version/version.go at each release from v1.8.0 to v1.20.0, and pkg/operator/ceph/cluster/version.go
  monitors: rook/rook at d0c3b9ce6, pkg/operator/ceph/cluster/mon/mon.go and spec.go, and pkg/apis/ceph.rook.io/v1/placement.go
  managers: rook/rook at d0c3b9ce6, pkg/operator/ceph/cluster/mgr/spec.go
  osds: rook/rook at d0c3b9ce6, osd.go, create.go, deviceSet.go and provision_spec.go in pkg/operator/ceph/cluster/osd
  pools: >-
    rook/rook at d0c3b9ce6, pkg/operator/ceph/pool/validate.go and Documentation/Storage-Configuration/Block-Storage-RBD/block-storage.md
  csi: rook/rook at v1.18.0, pkg/operator/ceph/cluster/mon/mon.go and Documentation/Upgrade/rook-upgrade.md
  accounts: rook/rook at d0c3b9ce6, deploy/examples/common-second-cluster.yaml
reads: {env: [ROOK_CURRENT_NAMESPACE_ONLY]}
detect:
  kinds: [Deployment]
  image: ceph
  repository: rook
  # Its toolbox and some of its daemons have the same image.
  when: ${!operator.metadata.name.matches('^rook-ceph-(tools|mon|mgr|osd|crashcollector|exporter)|^rook-direct-mount')}

group: ceph.rook.io
controller:
  kinds: "*"
  namespaces: "${env.get('ROOK_CURRENT_NAMESPACE_ONLY', '') == 'true' ? ns : ''}"
  source: cluster

makes:
  - from: CephCluster
    name: [rook-ceph-mon, rook-ceph-dashboard-password, rook-ceph-*-keyring, rook-ceph-config, rook-csi-*]
    source: monitors
  - {from: CephCluster, kind: ConfigMap, name: [rook-ceph-mon-endpoints, rook-config-override], source: monitors}
  - {from: CephCluster, kind: Service, name: [rook-ceph-mgr, rook-ceph-mgr-dashboard], source: managers}

variables:
  # The first and the last major version of Ceph that each minor release of Rook runs.
  majors:
    "1.8": [15, 16]
    "1.9": [15, 17]
    "1.10": [16, 17]
    "1.11": [16, 17]
    "1.12": [16, 18]
    "1.13": [17, 18]
    "1.14": [17, 18]
    "1.15": [17, 19]
    "1.16": [18, 19]
    "1.17": [18, 19]
    "1.18": [18, 20]
    "1.19": [19, 20]
    "1.20": [19, 20]
  ceph: ${majors.transformList(release, range, version.startsWith(release + '.'), range).flatten()}

rules:
  - name: ceph-too-old
    for: CephCluster
    when: {spec.cephVersion.image: "*/ceph:*"}
    cel: ${ceph != [] && range(ceph[0]).exists(major, object.spec.cephVersion.image.matches(':v?' + string(major) + '([.][^/]*)?$'))}
    message: Rook <version> needs Ceph ${string(ceph[0])} or later, so it refuses the image <spec.cephVersion.image>
    advice: Upgrade Ceph before Rook.
    source: versions
  - name: ceph-too-new
    for: CephCluster
    when: {spec.cephVersion.image: "*/ceph:*"}
    unless: {spec.cephVersion.allowUnsupported: true}
    cel: ${ceph != [] && [1, 2, 3].exists(later, object.spec.cephVersion.image.matches(':v?' + string(ceph[1] + later) + '([.][^/]*)?$'))}
    message: Rook <version> runs Ceph up to ${string(ceph[1])}, so it refuses the image <spec.cephVersion.image>
    advice: Upgrade Rook before Ceph.
    source: versions
  - name: more-monitors-than-nodes
    for: CephCluster
    when: {spec.mon.count: {default: 3, above: <nodes>}}
    unless: {spec.mon.allowMultiplePerNode: true, spec.external.enable: true, spec.mon.floatingMon: set}
    message: it asks for <spec.mon.count|3> monitors, each on a node of its own, and the cluster has <nodes>, so Rook makes no pods for it
    advice: Lower spec.mon.count or add nodes. For a test cluster, set spec.mon.allowMultiplePerNode to true.
    source: cluster
  - name: even-monitors
    for: CephCluster
    versions: ">=1.5 <1.7"
    when: {spec.mon.count: {multipleOf: 2, above: 0}}
    message: Rook <version> refuses an even number of monitors
    advice: Set spec.mon.count to 1, 3 or 5.
    source: cluster
  - name: second-cluster
    for: CephCluster
    versions: ">=1.9"
    when: {count CephCluster/*: {above: 1}}
    message: its namespace has another CephCluster, and Rook then acts on neither
    advice: Give each CephCluster a namespace of its own.
    source: cluster
  - name: accounts-missing
    for: CephCluster
    when: {ServiceAccount metadata.name: rook-ceph-cmd-reporter, ServiceAccount/rook-ceph-cmd-reporter: unset}
    message: Rook's service accounts are in another namespace than this cluster, so its pods are never made
    advice: Put the CephCluster in the operator's namespace, or make the accounts and roles of common-second-cluster.yaml in this one.
    source: accounts
  - name: no-data-folder
    for: CephCluster
    when: {spec.dataDirHostPath: empty}
    any: {spec.storage.useAllNodes: true, spec.storage.nodes: set}
    unless: {spec.external.enable: true}
    message: it uses the disks of nodes and has no dataDirHostPath, so Rook makes no OSD
    advice: Set spec.dataDirHostPath, for example to /var/lib/rook.
    source: osds
  - name: nodes-ignored
    for: CephCluster
    when: {spec.storage.useAllNodes: true, spec.storage.nodes: set}
    severity: warning
    message: useAllNodes is true, so Rook ignores spec.storage.nodes and the devices that it lists
    advice: Set spec.storage.useAllNodes to false.
    source: osds
  - name: node-unknown
    for: CephCluster
    each: spec.storage.nodes
    when:
      Node metadata.name: {none: <item name>}
      Node metadata.labels[kubernetes.io/hostname]: {none: <item name>}
    unless: {spec.storage.useAllNodes: true}
    severity: warning
    message: spec.storage.nodes names <item name>, which is no node of the cluster, so Rook makes no OSD there
    advice: Write the value of the node's label kubernetes.io/hostname.
    source: osds
  - name: set-needs-block
    for: CephCluster
    each: spec.storage.storageClassDeviceSets.volumeClaimTemplates
    when: {item spec.volumeMode: [unset, Filesystem]}
    message: a claim of a device set has no volumeMode Block, so the OSD's pod cannot use it as a device
    advice: Set volumeMode to Block in the claim's template.
    source: osds
  - name: no-cluster
    for: [CephBlockPool, CephFilesystem]
    when: {CephCluster: set, CephCluster/*: unset}
    message: its namespace has no CephCluster, so Rook never makes it
    advice: Put it in the namespace of the CephCluster.
    source: pools
  - name: csi-operator-missing
    versions: ">=1.18"
    when: {api CephBlockPool.ceph.rook.io: set, api CephFilesystem.ceph.rook.io: set, api CephConnection.csi.ceph.io: unset}
    unless: {env ROOK_USE_CSI_OPERATOR: false, ConfigMap/rook-ceph-operator-config ROOK_USE_CSI_OPERATOR: false}
    severity: warning
    message: >-
      Rook <version> writes resources of the Ceph CSI operator, whose CRDs the cluster lacks, so no CephCluster gets past its monitors
    advice: Apply csi-operator.yaml with the operator.
    source: csi
  - name: class-cluster-unknown
    for: StorageClass.storage.k8s.io
    when:
      field provisioner: ["*.rbd.csi.ceph.com", "*.cephfs.csi.ceph.com"]
      field parameters.clusterID: {notMatches: '^[0-9a-f-]{32,36}$'}
      CephCluster: set
      CephCluster metadata.namespace: {none: <field parameters.clusterID>}
    unless: {CephBlockPoolRadosNamespace: set, CephFilesystemSubVolumeGroup spec.clusterID: set}
    severity: warning
    message: its clusterID, <field parameters.clusterID>, is not the namespace of a CephCluster, so the driver finds no monitors for it
    advice: Set clusterID, and the namespace of each of its Secrets, to the CephCluster's namespace.
    source: pools
  - name: single-copy
    for: CephBlockPool
    when: {spec.replicated.size: 1, spec.replicated.requireSafeReplicaSize: true}
    message: Rook refuses a pool of one copy while requireSafeReplicaSize is true
    advice: Raise the size. If the data may be lost, set requireSafeReplicaSize to false.
    source: pools
  - name: more-copies-than-nodes
    for: [CephBlockPool, CephFilesystem, CephObjectStore]
    any:
      spec.replicated.size: {above: <nodes>}
      spec.metadataPool.replicated.size: {above: <nodes>}
      spec.dataPool.replicated.size: {above: <nodes>}
      spec.dataPools.replicated.size: {above: <nodes>}
    unless:
      spec.failureDomain: osd
      spec.*.failureDomain: osd
      CephCluster/* spec.external.enable: true
    severity: warning
    message: <setting> asks for more copies than the cluster has nodes, <nodes>, so the pool stays degraded and writes may hang
    advice: Lower the size, add nodes with disks, or set failureDomain to osd.
    source: pools

pods:
  - name: monitors
    for: CephCluster
    any: {spec.mon.count: {default: 3, atMost: <nodes>}, spec.mon.allowMultiplePerNode: true}
    unless: {spec.external.enable: true}
    object:
      kind: StatefulSet
      metadata: {name: rook-ceph-mon}
      spec:
        replicas: "${object.spec.?mon.?count.orValue(0) == 0 ? 3 : object.spec.mon.count}"
        podManagementPolicy: Parallel
        template:
          metadata: {labels: {app: rook-ceph-mon, rook_cluster: <metadata.namespace>}}
          spec:
            # Its own tolerations add to those of all.
            tolerations: ${object.spec.?placement.?all.?tolerations}
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution: >-
                  ${object.spec.?mon.?allowMultiplePerNode.orValue(false) && object.spec.?network.?provider.orValue('') != 'host' ? null :
                  [{'topologyKey': 'kubernetes.io/hostname', 'labelSelector': {'matchLabels': {'app': 'rook-ceph-mon'}}}]}
            containers: [{name: mon, image: <spec.cephVersion.image|quay.io/ceph/ceph>}]
            volumes: &logs >-
              ${object.spec.get('dataDirHostPath', '') == '' ? null : [{'name': 'rook-ceph-log', 'hostPath': {'path': object.spec.dataDirHostPath}}]}
        volumeClaimTemplates: >-
          ${object.spec.?mon.?volumeClaimTemplate.optMap(claim, [{'metadata': {'name': 'data'},
          'spec': merge({'accessModes': ['ReadWriteOnce'], 'resources': {'requests': {'storage': '10Gi'}}}, claim.get('spec', {}))}])}
    copy:
      pod.containers[name=mon].resources: spec.resources.mon
      pod.affinity.nodeAffinity: spec.placement.mon.nodeAffinity|spec.placement.all.nodeAffinity
      pod.priorityClassName: spec.priorityClassNames.mon|spec.priorityClassNames.all
    add: {pod.tolerations: spec.placement.mon.tolerations}
    source: monitors

  - name: managers
    for: CephCluster
    unless: {spec.external.enable: true}
    object:
      kind: Deployment
      metadata: {name: rook-ceph-mgr}
      spec:
        replicas: "${object.spec.?mgr.?count.orValue(0) == 0 ? 1 : object.spec.mgr.count}"
        template:
          metadata: {labels: {app: rook-ceph-mgr, rook_cluster: <metadata.namespace>}}
          spec:
            tolerations: ${object.spec.?placement.?all.?tolerations}
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution: >-
                  ${object.spec.?mgr.?allowMultiplePerNode.orValue(false) || object.spec.?mgr.?count.orValue(0) < 2 ? null :
                  [{'topologyKey': 'kubernetes.io/hostname', 'labelSelector': {'matchLabels': {'app': 'rook-ceph-mgr'}}}]}
            containers: [{name: mgr, image: <spec.cephVersion.image|quay.io/ceph/ceph>}]
            volumes: *logs
    copy:
      pod.containers[name=mgr].resources: spec.resources.mgr
      pod.affinity.nodeAffinity: spec.placement.mgr.nodeAffinity|spec.placement.all.nodeAffinity
      pod.priorityClassName: spec.priorityClassNames.mgr|spec.priorityClassNames.all
    add: {pod.tolerations: spec.placement.mgr.tolerations}
    source: managers

  - name: osd-set
    for: CephCluster
    each: spec.storage.storageClassDeviceSets
    object:
      kind: StatefulSet
      metadata: {name: rook-ceph-osd-<item name>}
      spec:
        replicas: <item count>
        podManagementPolicy: Parallel
        template:
          metadata:
            labels: {app: rook-ceph-osd, rook_cluster: <metadata.namespace>, ceph.rook.io/DeviceSet: <item name>}
          spec:
            tolerations: ${object.spec.?placement.?all.?tolerations}
            containers: [{name: osd, image: <spec.cephVersion.image|quay.io/ceph/ceph>, securityContext: {privileged: true}}]
        volumeClaimTemplates: >-
          ${item.get('volumeClaimTemplates', []).map(claim, {'metadata': {'name': claim.?metadata.?name.orValue('data')}, 'spec': claim.spec})}
    copy:
      pod.containers[name=osd].resources: item resources|spec.resources.osd
      pod.affinity.nodeAffinity: item placement.nodeAffinity|spec.placement.all.nodeAffinity
      pod.affinity.podAntiAffinity: item placement.podAntiAffinity
      pod.topologySpreadConstraints: item placement.topologySpreadConstraints
      pod.priorityClassName: spec.priorityClassNames.osd|spec.priorityClassNames.all
    add: {pod.tolerations: item placement.tolerations}
    source: osds
