given:
  CephCluster rook/store:
    spec: {cephVersion: {image: "quay.io/ceph/ceph:v19.2.2"}, dataDirHostPath: /var/lib/rook, mon: {count: 3}}
  Deployment rook/rook-ceph-operator: {image: "docker.io/rook/ceph:v1.17.5"}
examples:
  - rule: ceph-too-old
    fails: {spec: {cephVersion: {image: "quay.io/ceph/ceph:v17.2.6"}}}
    passes: {spec: {cephVersion: {image: "quay.io/ceph/ceph:v18"}}}
  - rule: ceph-too-new
    fails: {spec: {cephVersion: {image: "quay.io/ceph/ceph:v20.2.0-20251104"}}}
    passes: {spec: {cephVersion: {image: "quay.io/ceph/ceph:v20.2.0", allowUnsupported: true}}}
  - rule: even-monitors
    fails: {spec: {mon: {count: 2}}, Deployment rook/rook-ceph-operator: {tag: v1.6.3}}
    passes: {spec: {mon: {count: 2}}}
  - rule: second-cluster
    fails: {CephCluster rook/other: {spec: {}}}
    passes: {CephCluster other/other: {spec: {}}}
  - rule: accounts-missing
    fails: {ServiceAccount other/rook-ceph-cmd-reporter: {}}
    passes: {ServiceAccount rook/rook-ceph-cmd-reporter: {}}
  - rule: no-data-folder
    fails: {spec: {dataDirHostPath: null, storage: {useAllNodes: true}}}
    passes: {spec: {storage: {useAllNodes: true}}}
  - rule: nodes-ignored
    fails: {spec: {storage: {useAllNodes: true, nodes: [{name: node-1}]}}}
    passes: {spec: {storage: {useAllNodes: false, nodes: [{name: node-1}]}}}
  - rule: node-unknown
    fails: {spec: {storage: {nodes: [{name: 172.17.4.201}]}}}
    passes: {spec: {storage: {nodes: [{name: node-1}]}}}
  - rule: set-needs-block
    fails: {spec: {storage: {storageClassDeviceSets: [{name: a, count: 1, volumeClaimTemplates: [{spec: {storageClassName: x}}]}]}}}
    passes: {spec: {storage: {storageClassDeviceSets: [{name: a, count: 1, volumeClaimTemplates: [{spec: {volumeMode: Block}}]}]}}}
  - rule: no-cluster
    fails: {CephBlockPool apps/pool: {spec: {}}}
    passes: {CephBlockPool rook/pool: {spec: {}}}
  - rule: csi-operator-missing
    given:
      Deployment rook/rook-ceph-operator: {tag: v1.18.2}
    fails: {apis: [CephBlockPool.ceph.rook.io, CephFilesystem.ceph.rook.io]}
    passes: {apis: [CephBlockPool.ceph.rook.io, CephFilesystem.ceph.rook.io, CephConnection.csi.ceph.io]}
  - rule: class-cluster-unknown
    given:
      StorageClass.storage.k8s.io block: {provisioner: rook.rbd.csi.ceph.com}
    fails: {parameters: {clusterID: rook-ceph}}
    passes: {parameters: {clusterID: rook}}
  - rule: single-copy
    given:
      CephBlockPool rook/pool: {spec: {replicated: {size: 1}}}
    fails: {spec: {replicated: {requireSafeReplicaSize: true}}}
    passes: {spec: {replicated: {requireSafeReplicaSize: false}}}
  - rule: more-copies-than-nodes
    given:
      CephBlockPool rook/pool: {spec: {replicated: {size: 3}}}
    fails: {nodes: 1}
    passes: {nodes: 1, spec: {failureDomain: osd}}
  - rule: more-monitors-than-nodes
    fails: {nodes: 1}
    passes: {nodes: 1, spec: {mon: {count: 1}}}
  - pods: monitors
    fails: {nodes: [{taints: [{key: control, effect: NoSchedule}]}, {}, {}]}
    passes: {nodes: 1, spec: {mon: {allowMultiplePerNode: true}}}
  - pods: managers
    fails: {nodes: 1, spec: {mon: {count: 1}, mgr: {count: 2}}}
    passes: {spec: {mgr: {count: 2}}}
  - pods: osd-set
    given:
      CephCluster rook/store:
        spec:
          storage:
            storageClassDeviceSets:
              - name: fast
                count: 3
                volumeClaimTemplates:
                  - spec: {storageClassName: fast, volumeMode: Block, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
    fails: {}
    passes: {installed StorageClass.storage.k8s.io fast: {provisioner: example.com/disks}}
