given:
  Kafka s/events:
    annotations: {strimzi.io/kraft: enabled, strimzi.io/node-pools: enabled}
    spec: {kafka: {listeners: [{name: plain, port: 9092, type: internal, tls: false}]}}
  KafkaNodePool s/mixed:
    labels: {strimzi.io/cluster: events}
    spec: {replicas: 3, roles: [broker, controller], storage: {type: ephemeral}}
  Deployment s/operator: {image: "quay.io/strimzi/operator:0.47.0"}
examples:
  - rule: zookeeper-gone
    fails: {spec: {zookeeper: {replicas: 3}}, KafkaNodePool s/mixed: null}
    passes: {}
  - rule: kraft-annotations
    fails: {annotations: {strimzi.io/kraft: null}}
    passes: {annotations: {strimzi.io/kraft: null}, Deployment s/operator: {tag: 0.48.0}}
  - rule: no-node-pool
    fails: {KafkaNodePool s/mixed: null}
    passes: {}
  - rule: role-missing
    fails: {KafkaNodePool s/mixed: {spec: {roles: [broker]}}}
    passes: {}
  - rule: role-missing
    fails: {KafkaNodePool s/mixed: {spec: {roles: [controller]}}}
    passes: {}
  - rule: kafka-version
    fails: {spec: {kafka: {version: 3.8.1}}}
    passes: {spec: {kafka: {version: 3.9.1}}}
    says: runs only 3.9 to 4.0
  - rule: kafka-version
    fails: {spec: {kafka: {version: 4.1.0}}}
    passes: {spec: {kafka: {version: 4.0.0}}}
  - rule: more-copies-than-brokers
    fails: {spec: {kafka: {config: {offsets.topic.replication.factor: 4}}}}
    passes: {spec: {kafka: {config: {offsets.topic.replication.factor: 3}}}}
  - rule: more-copies-than-replicas
    given: &old
      Kafka s/events:
        annotations: null
        spec: {kafka: {replicas: 1, storage: {type: ephemeral}}, zookeeper: {replicas: 1, storage: {type: ephemeral}}}
      KafkaNodePool s/mixed: null
      Deployment s/operator: {tag: 0.45.1}
    fails: {spec: {kafka: {config: {default.replication.factor: 3}}}}
    passes: {spec: {kafka: {config: {default.replication.factor: 1}}}}
  - rule: listener-needs-tls
    fails: {spec: {kafka: {listeners: [{name: a, port: 9093, type: internal, tls: false, authentication: {type: tls}}]}}}
    passes: {spec: {kafka: {listeners: [{name: a, port: 9093, type: internal, tls: true, authentication: {type: tls}}]}}}
  - rule: listener-needs-hosts
    fails: {spec: {kafka: {listeners: [{name: a, port: 9094, type: ingress, tls: true}]}}}
    passes: {spec: {kafka: {listeners: [{name: a, port: 9094, type: ingress, tls: true, configuration: {bootstrap: {host: a.example}}}]}}}
  - rule: listener-port
    fails: {spec: {kafka: {listeners: [{name: a, port: 9404, type: internal, tls: false}]}}}
    passes: {}
  - rule: listener-twice
    fails: {spec: {kafka: {listeners: [{name: a, port: 9092}, {name: b, port: 9092}]}}}
    passes: {spec: {kafka: {listeners: [{name: a, port: 9092}, {name: b, port: 9093}]}}}
  - rule: route-needs-openshift
    given:
      Kafka s/events: {spec: {kafka: {listeners: [{name: a, port: 9094, type: route, tls: true}]}}}
    fails: {}
    passes: {apis: [Route.route.openshift.io]}
  - rule: feature-gate-gone
    fails: {Deployment s/operator: {env: {STRIMZI_FEATURE_GATES: +UseKRaft}}}
    passes: {Deployment s/operator: {tag: 0.40.0, env: {STRIMZI_FEATURE_GATES: +UseKRaft}}}
  - rule: kubernetes-too-new
    fails: {kubernetes: "1.33", Deployment s/operator: {tag: 0.45.0}}
    passes: {kubernetes: "1.32", Deployment s/operator: {tag: 0.45.0}}
  - pods: node-pool
    fails: {KafkaNodePool s/mixed: {spec: {storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 1Gi, class: missing}]}}}}
    passes: {}
  - pods: node-pool
    fails: {spec: {kafka: {template: {pod: {priorityClassName: missing}}}}}
    passes: {}
  - pods: brokers
    given: *old
    fails: {spec: {kafka: {resources: {requests: {memory: 900Gi}}}}}
    passes: {}
  - pods: zookeeper
    given: *old
    fails: {spec: {zookeeper: {storage: {type: persistent-claim, size: 1Gi, class: missing}}}}
    passes: {}
  - pods: connect
    given:
      KafkaConnect s/link: {spec: {replicas: 1}}
    fails: {spec: {resources: {requests: {cpu: "900"}}}}
    passes: {}
