given:
  Tenant store/files: {spec: {configuration: {name: files}, pools: [{name: a, servers: 4, volumesPerServer: 1}]}}
  installed Deployment minio/operator: {image: "quay.io/minio/operator:v7.1.1", args: [controller]}
examples:
  - {rule: too-few-drives, fails: {spec: {pools: [{name: a, servers: 3, volumesPerServer: 1}]}}, passes: {}}
  - {rule: no-configuration, fails: {spec: {configuration: null}}, passes: {}}
  - pods: pool
    given:
      Tenant store/files:
        spec:
          pools:
            - name: a
              servers: 4
              volumesPerServer: 2
              volumeClaimTemplate: {spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}
    fails: {}
    passes: {installed StorageClass.storage.k8s.io fast: {provisioner: example.com/disks}}
