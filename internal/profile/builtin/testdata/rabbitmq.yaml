given:
  RabbitmqCluster data/jobs: {spec: {replicas: 1}}
  installed Deployment rabbitmq-system/operator: {image: "ghcr.io/rabbitmq/cluster-operator:2.22.3"}
examples:
  - rule: scales-down
    fails: {spec: {replicas: 1}, installed RabbitmqCluster data/jobs: {spec: {replicas: 3}}}
    passes: {spec: {replicas: 0}, installed RabbitmqCluster data/jobs: {spec: {replicas: 3}}}
  - rule: storage-shrinks
    fails: {spec: {persistence: {storage: 5Gi}}, installed RabbitmqCluster data/jobs: &ten {spec: {persistence: {storage: 10Gi}}}}
    passes: {spec: {persistence: {storage: 20Gi}}, installed RabbitmqCluster data/jobs: *ten}
  - rule: storage-added
    fails: {spec: {persistence: {storage: 20Gi}}, installed RabbitmqCluster data/jobs: {spec: {persistence: {storage: "0"}}}}
    passes: {spec: {persistence: {storage: 20Gi}}, installed RabbitmqCluster data/jobs: *ten}
  - rule: probe-too-new
    fails: {spec: {image: "rabbitmq:3.13.7-management"}}
    passes: {spec: {image: "rabbitmq:4.2.4-management"}}
  - pods: server
    fails: {spec: {persistence: {storageClassName: missing}}}
    passes: {spec: {persistence: {storage: "0"}}}
