apiVersion: profile.willrun/v1
kind: Operator
name: strimzi
summary: The pods of Kafka and Connect, what each release of Strimzi refuses, and the Kafka of each topic, user and node pool.
sources:
  settings: strimzi/strimzi-kafka-operator at 8541da1e33 (after 1.2.0), the Cluster Operator's variables and the deployment to several namespaces, in documentation/modules
  entities: strimzi/strimzi-kafka-operator at 8541da1e33 (after 1.2.0), EntityTopicOperator.java, EntityUserOperator.java and KafkaUserModel.java
  names: strimzi/strimzi-kafka-operator at 8541da1e33 (after 1.2.0), KafkaResources.java
  connect: strimzi/strimzi-kafka-operator at 8541da1e33 (after 1.2.0), AbstractConnectOperator.java and KafkaConnectAssemblyOperator.java
  kraft: strimzi/strimzi-kafka-operator at 0.45.0, 0.46.0, 0.47.0 and 0.48.0, KafkaAssemblyOperator.java and NodePoolUtils.java
  versions: strimzi/strimzi-kafka-operator, kafka-versions.yaml at each release from 0.22.0 to 1.2.0, and KafkaVersion.java
  validation: strimzi/strimzi-kafka-operator at 8541da1e33, KafkaCluster.java, ListenersValidator.java and KafkaListenersReconciler.java
  gates: strimzi/strimzi-kafka-operator, FeatureGates.java at each release from 0.30.0 to 1.2.0
  client: strimzi/strimzi-kafka-operator issues 11386 and 11456, and pull request 11395
  pods: strimzi/strimzi-kafka-operator at 8541da1e33, WorkloadUtils.java, KafkaPool.java and the two pod security providers
reads: {env: [STRIMZI_NAMESPACE, STRIMZI_CUSTOM_RESOURCE_SELECTOR]}
detect:
  kinds: [Deployment]
  image: operator|strimzi-rhel\d+-operator
  when: ${container.image.contains('strimzi') && !('STRIMZI_RESOURCE_LABELS' in env || 'STRIMZI_LABELS' in env)}

group: kafka.strimzi.io
controller:
  kinds: [Kafka, KafkaNodePool, KafkaConnect, KafkaConnector, KafkaBridge, KafkaMirrorMaker2, KafkaRebalance]
  namespaces: ${env.get('STRIMZI_NAMESPACE', '')}
  alone: true
  class: ${env.get('STRIMZI_CUSTOM_RESOURCE_SELECTOR', '')}
  source: settings

references:
  - name: kafka
    from: [KafkaNodePool, KafkaRebalance]
    field: metadata.labels[strimzi.io/cluster]
    names: Kafka
    required: true
    effect: the operator passes it over
    source: settings
  # A topic or user operator can also run by itself, beside a Kafka that is in no cluster.
  - name: topic
    from: KafkaTopic
    field: metadata.labels[strimzi.io/cluster]
    names: Kafka
    required: true
    where: {spec.entityOperator.topicOperator: "*"}
    allows: {names: spec.entityOperator.topicOperator.watchedNamespace}
    effect: the topic is never created
    severity: warning
    source: entities
  - name: user
    from: KafkaUser
    field: metadata.labels[strimzi.io/cluster]
    names: Kafka
    required: true
    where: {spec.entityOperator.userOperator: "*"}
    allows: {names: spec.entityOperator.userOperator.watchedNamespace}
    effect: the user is never created
    severity: warning
    source: entities
  - name: connector
    from: KafkaConnector
    field: metadata.labels[strimzi.io/cluster]
    names: KafkaConnect
    required: true
    where:
      metadata.annotations[strimzi.io/use-connector-resources]: "true"
    effect: the connector is never created
    source: connect

makes:
  - from: Kafka
    name: [<metadata.name>-cluster-ca, <metadata.name>-cluster-ca-cert, <metadata.name>-clients-ca, <metadata.name>-clients-ca-cert]
    source: names
  - from: Kafka
    name: [<metadata.name>-kafka-*, <metadata.name>-entity-*, <metadata.name>-cluster-operator-certs, <metadata.name>-trustbundle]
    source: names
  - {from: Kafka, kind: Service, name: <metadata.name>-kafka-*, source: names}
  # The user operator may be told to put a prefix before the name.
  - {from: KafkaUser, name: "*<metadata.name>", when: {spec.authentication.type: [tls, scram-sha-512]}, source: entities}

rights:
  - name: watched-namespace
    for: [Kafka, KafkaConnect, KafkaBridge, KafkaMirrorMaker2]
    verbs: create
    resources: [services, configmaps]
    effect: the operator cannot make its pods
    source: settings

variables:
  # The first and the last line of Kafka that each minor release of Strimzi runs.
  lines:
    "0.28": ["3.0", "3.1"]
    "0.29": ["3.0", "3.2"]
    "0.30": ["3.1", "3.2"]
    "0.31": ["3.1", "3.2"]
    "0.32": ["3.2", "3.3"]
    "0.33": ["3.2", "3.4"]
    "0.34": ["3.3", "3.4"]
    "0.35": ["3.3", "3.4"]
    "0.36": ["3.4", "3.5"]
    "0.37": ["3.4", "3.5"]
    "0.38": ["3.5", "3.6"]
    "0.39": ["3.5", "3.6"]
    "0.40": ["3.6", "3.7"]
    "0.41": ["3.6", "3.7"]
    "0.42": ["3.6", "3.7"]
    "0.43": ["3.7", "3.8"]
    "0.44": ["3.7", "3.8"]
    "0.45": ["3.8", "3.9"]
    "0.46": ["3.9", "4.0"]
    "0.47": ["3.9", "4.0"]
    "0.48": ["4.0", "4.1"]
    "0.49": ["4.0", "4.1"]
    "0.50": ["4.0", "4.1"]
    "0.51": ["4.1", "4.2"]
    "1.0": ["4.1", "4.2"]
    "1.1": ["4.2", "4.3"]
    "1.2": ["4.2", "4.3"]
  line: ${lines.transformList(release, range, version.startsWith(release + '.'), range).flatten()}
  containerSecurity: >-
    ${env.get('STRIMZI_POD_SECURITY_PROVIDER_CLASS', '').lowerAscii().contains('restricted') ? {'runAsNonRoot': true,
    'allowPrivilegeEscalation': false, 'capabilities': {'drop': ['ALL']}, 'seccompProfile': {'type': 'RuntimeDefault'}} : null}

rules:
  - name: zookeeper-gone
    for: Kafka
    versions: ">=0.46"
    when: {spec.zookeeper: set}
    unless: {pools: set}
    with: &pools
      pools: {objects: KafkaNodePool/*, where: {"metadata.labels[strimzi.io/cluster]": <metadata.name>}}
    message: it asks for ZooKeeper, which Strimzi <version> no longer runs, so the operator makes no pods for it
    advice: Replace spec.zookeeper with a KafkaNodePool that has the role controller. Migrate a running cluster with Strimzi 0.45 first.
    source: kraft
  - name: kraft-annotations
    for: Kafka
    versions: ">=0.46 <0.48"
    with: *pools
    when: {pools: set}
    any:
      metadata.annotations[strimzi.io/kraft]: {none: enabled}
      metadata.annotations[strimzi.io/node-pools]: {none: enabled}
    message: Strimzi <version> refuses a Kafka unless the annotations strimzi.io/kraft and strimzi.io/node-pools are both enabled
    advice: Set both annotations to enabled. Migrate a running ZooKeeper cluster with Strimzi 0.45 first.
    source: kraft
  - name: no-node-pool
    for: Kafka
    with: *pools
    when: {pools: unset}
    any:
      metadata.annotations[strimzi.io/node-pools]: enabled
      version: ">=0.46"
    cel: ${!(version.atLeast('0.46.0') && has(object.spec.zookeeper))}
    message: no KafkaNodePool has the label strimzi.io/cluster=<metadata.name>, so the operator makes no pods for it
    advice: Add a KafkaNodePool with that label to the same namespace.
    source: kraft
  - name: role-missing
    for: Kafka
    versions: ">=0.46"
    with:
      pools: {objects: KafkaNodePool/*, where: {"metadata.labels[strimzi.io/cluster]": <metadata.name>}}
      brokers: &brokers {objects: KafkaNodePool/*, where: {"metadata.labels[strimzi.io/cluster]": <metadata.name>, spec.roles: broker}}
    when: {pools: set}
    any: {pools spec.roles: {none: controller}, brokers: unset}
    message: its node pools do not cover both roles, broker and controller, so the operator makes no pods for it
    advice: Give one pool both roles, or add a pool with the role that is missing.
    source: kraft
  - name: kafka-version
    for: [Kafka, KafkaConnect, KafkaMirrorMaker2]
    any: {spec.kafka.version: set, spec.version: set}
    unless: {spec.image: set}
    cel: >-
      ${line != [] && cel.bind(asked, string(object.spec.?kafka.?version.or(object.spec.?version).orValue('')),
      !asked.atLeast(line[0]) || asked.split('.').slice(0, 2).join('.') != line[1] && asked.atLeast(line[1]))}
    message: it asks for Kafka <spec.kafka.version|spec.version>, and Strimzi <version> runs only ${line[0]} to ${line[1]}
    advice: Ask for a version in that range, or use a release of Strimzi that runs yours.
    source: versions
  - name: more-copies-than-brokers
    for: Kafka
    with: {brokers: *brokers}
    when: {brokers: set}
    any:
      spec.kafka.config[default.replication.factor]: {above: <sum brokers spec.replicas>}
      spec.kafka.config[offsets.topic.replication.factor]: {above: <sum brokers spec.replicas>}
      spec.kafka.config[transaction.state.log.replication.factor]: {above: <sum brokers spec.replicas>}
      spec.kafka.config[transaction.state.log.min.isr]: {above: <sum brokers spec.replicas>}
    message: <setting> is above its number of brokers, <sum brokers spec.replicas>, so the operator refuses it
    advice: Lower the setting, or add brokers.
    source: validation
  - name: more-copies-than-replicas
    for: Kafka
    versions: "<0.46"
    unless:
      metadata.annotations[strimzi.io/node-pools]: enabled
    any:
      spec.kafka.config[default.replication.factor]: {above: <spec.kafka.replicas>}
      spec.kafka.config[offsets.topic.replication.factor]: {above: <spec.kafka.replicas>}
      spec.kafka.config[transaction.state.log.replication.factor]: {above: <spec.kafka.replicas>}
      spec.kafka.config[transaction.state.log.min.isr]: {above: <spec.kafka.replicas>}
    message: <setting> is above its number of brokers, <spec.kafka.replicas>, so the operator refuses it
    advice: Lower the setting, or raise spec.kafka.replicas.
    source: validation
  - name: listener-needs-tls
    for: Kafka
    each: spec.kafka.listeners
    when: {item tls: false}
    any:
      item type: [ingress, route]
      item authentication.type: tls
      item configuration.brokerCertChainAndKey: set
    message: the listener <item name> has tls switched off, which its <setting> does not allow, so the operator refuses it
    advice: Set tls to true on that listener.
    fix: {item tls: true}
    source: validation
  - name: listener-needs-hosts
    for: Kafka
    each: spec.kafka.listeners
    when: {item type: ingress}
    any: {item configuration.bootstrap.host: empty}
    message: the ingress listener <item name> has no host, so the operator refuses it
    advice: Set configuration.bootstrap.host, and a host for each broker.
    source: validation
  - name: listener-port
    for: Kafka
    versions: ">=0.20"
    any:
      spec.kafka.listeners.port: [9404, 9999]
    message: a listener uses port 9404 or 9999, which Strimzi keeps for metrics and JMX, so the operator refuses it
    advice: Choose another port from 9092 up.
    source: validation
  - name: listener-twice
    for: Kafka
    any:
      spec.kafka.listeners.port: {repeats: true}
      spec.kafka.listeners.name: {repeats: true}
    message: two listeners have the same name or port, so the operator refuses it
    advice: Give each listener a name and a port of its own.
    source: validation
  - name: route-needs-openshift
    for: Kafka
    when: {spec.kafka.listeners.type: route, api Route.route.openshift.io: unset}
    unless: {platform: openshift}
    message: a listener has the type route, and only OpenShift serves Routes
    advice: Use the type ingress, loadbalancer or nodeport.
    source: validation
  - name: feature-gate-gone
    when: {env STRIMZI_FEATURE_GATES: set}
    cel: >-
      ${{'ControlPlaneListener': '0.32.0', 'UseStrimziPodSets': '0.35.0', 'StableConnectIdentities': '0.39.0', 'KafkaNodePools': '0.41.0',
      'UnidirectionalTopicOperator': '0.41.0', 'UseKRaft': '0.42.0', 'ContinueReconciliationOnManualRollingUpdateFailure': '0.46.0'}
      .exists(gate, gone, env.get('STRIMZI_FEATURE_GATES', '').contains(gate) && version.atLeast(gone))}
    helm: featureGates
    message: Strimzi <version> no longer knows a feature gate of <env STRIMZI_FEATURE_GATES>, so it exits at start
    advice: Remove the gates that have become permanent from STRIMZI_FEATURE_GATES.
    source: gates
  - name: kubernetes-too-new
    versions: ">=0.36 <0.45.1"
    when: {kubernetes: ">=1.33", env STRIMZI_KUBERNETES_VERSION: unset}
    message: Strimzi <version> cannot read the version of Kubernetes 1.33 or later, so it exits at start
    advice: Use Strimzi 0.45.1 or later, or set the variable STRIMZI_KUBERNETES_VERSION to major=1,minor=33.
    source: client

pods:
  - name: node-pool
    for: KafkaNodePool
    with:
      kafka: {objects: Kafka/*, where: {metadata.name: "<metadata.labels[strimzi.io/cluster]>"}}
    when: {kafka: set}
    object:
      kind: StatefulSet
      metadata:
        name: <metadata.labels[strimzi.io/cluster]>-<metadata.name>
      spec:
        replicas: <spec.replicas>
        podManagementPolicy: Parallel
        template:
          metadata:
            labels:
              strimzi.io/cluster: <metadata.labels[strimzi.io/cluster]>
              strimzi.io/kind: Kafka
              strimzi.io/name: <metadata.labels[strimzi.io/cluster]>-kafka
              strimzi.io/component-type: kafka
              strimzi.io/pool-name: <metadata.name>
              strimzi.io/broker-role: ${string('broker' in object.spec.get('roles', []))}
              strimzi.io/controller-role: ${string('controller' in object.spec.get('roles', []))}
              app.kubernetes.io/name: kafka
              app.kubernetes.io/instance: <metadata.labels[strimzi.io/cluster]>
          spec:
            containers:
              - name: kafka
                image: ${container.image}
                securityContext: ${containerSecurity}
                volumeMounts: &mounts >-
                  ${cel.bind(storage, object.spec.?storage.or(object.spec.?kafka.?storage).orValue({}), storage.get('volumes', [storage]))
                  .filter(v, v.get('type', '') == 'persistent-claim').map(v, has(v.id) ? 'data-' + string(v.id) : 'data')
                  .map(name, {'name': name, 'mountPath': '/var/lib/kafka/' + name})}
        volumeClaimTemplates: &claims >-
          ${cel.bind(storage, object.spec.?storage.or(object.spec.?kafka.?storage).orValue({}), storage.get('volumes', [storage]))
          .filter(v, v.get('type', '') == 'persistent-claim').map(v, {'metadata': {'name': has(v.id) ? 'data-' + string(v.id) : 'data'},
          'spec': {'accessModes': ['ReadWriteOnce'], 'resources': {'requests': {'storage': v.get('size', '1Gi')}},
          ?'storageClassName': v.?class, ?'selector': v.?selector.optMap(labels, {'matchLabels': labels})}})}
    # A pool's own pod template takes the place of the Kafka's as a whole.
    copy:
      pod.containers[name=kafka].resources: spec.resources|kafka spec.kafka.resources
      pod.containers[name=kafka].securityContext: spec.template.kafkaContainer.securityContext|kafka spec.kafka.template.kafkaContainer.securityContext
      pod.tolerations: spec.template.pod.tolerations|kafka spec.kafka.template.pod.tolerations
      pod.affinity: spec.template.pod.affinity|kafka spec.kafka.template.pod.affinity
      pod.topologySpreadConstraints: spec.template.pod.topologySpreadConstraints|kafka spec.kafka.template.pod.topologySpreadConstraints
      pod.priorityClassName: spec.template.pod.priorityClassName|kafka spec.kafka.template.pod.priorityClassName
      pod.securityContext: spec.template.pod.securityContext|kafka spec.kafka.template.pod.securityContext
      pod.schedulerName: spec.template.pod.schedulerName|kafka spec.kafka.template.pod.schedulerName
    add:
      template.metadata.labels: spec.template.pod.metadata.labels|kafka spec.kafka.template.pod.metadata.labels
    source: pods

  - name: brokers
    for: Kafka
    versions: "<0.46"
    when: {spec.kafka.replicas: set}
    unless:
      metadata.annotations[strimzi.io/node-pools]: enabled
    object:
      kind: StatefulSet
      metadata: {name: <metadata.name>-kafka}
      spec:
        replicas: <spec.kafka.replicas>
        podManagementPolicy: Parallel
        template:
          metadata:
            labels:
              strimzi.io/cluster: <metadata.name>
              strimzi.io/kind: Kafka
              strimzi.io/name: <metadata.name>-kafka
              app.kubernetes.io/name: kafka
              app.kubernetes.io/instance: <metadata.name>
          spec:
            containers:
              - {name: kafka, image: "${container.image}", securityContext: "${containerSecurity}", volumeMounts: *mounts}
        volumeClaimTemplates: *claims
    copy:
      pod.containers[name=kafka].resources: spec.kafka.resources
      pod.containers[name=kafka].securityContext: spec.kafka.template.kafkaContainer.securityContext
      pod.tolerations: spec.kafka.template.pod.tolerations
      pod.affinity: spec.kafka.template.pod.affinity
      pod.topologySpreadConstraints: spec.kafka.template.pod.topologySpreadConstraints
      pod.priorityClassName: spec.kafka.template.pod.priorityClassName
      pod.securityContext: spec.kafka.template.pod.securityContext
      pod.schedulerName: spec.kafka.template.pod.schedulerName
    add: {template.metadata.labels: spec.kafka.template.pod.metadata.labels}
    source: pods

  - name: zookeeper
    for: Kafka
    versions: "<0.46"
    when: {spec.zookeeper.replicas: set}
    unless:
      metadata.annotations[strimzi.io/kraft]: enabled
    object:
      kind: StatefulSet
      metadata: {name: <metadata.name>-zookeeper}
      spec:
        replicas: <spec.zookeeper.replicas>
        podManagementPolicy: Parallel
        template:
          metadata:
            labels:
              strimzi.io/cluster: <metadata.name>
              strimzi.io/kind: Kafka
              strimzi.io/name: <metadata.name>-zookeeper
              app.kubernetes.io/name: zookeeper
              app.kubernetes.io/instance: <metadata.name>
          spec:
            containers: [{name: zookeeper, image: "${container.image}", securityContext: "${containerSecurity}"}]
        volumeClaimTemplates: >-
          ${[object.spec.zookeeper.get('storage', {})].filter(v, v.get('type', '') == 'persistent-claim').map(v, {'metadata': {'name': 'data'},
          'spec': {'accessModes': ['ReadWriteOnce'], 'resources': {'requests': {'storage': v.get('size', '1Gi')}}, ?'storageClassName': v.?class}})}
    copy:
      pod.containers[name=zookeeper].resources: spec.zookeeper.resources
      pod.containers[name=zookeeper].securityContext: spec.zookeeper.template.zookeeperContainer.securityContext
      pod.tolerations: spec.zookeeper.template.pod.tolerations
      pod.affinity: spec.zookeeper.template.pod.affinity
      pod.topologySpreadConstraints: spec.zookeeper.template.pod.topologySpreadConstraints
      pod.priorityClassName: spec.zookeeper.template.pod.priorityClassName
      pod.securityContext: spec.zookeeper.template.pod.securityContext
    add: {template.metadata.labels: spec.zookeeper.template.pod.metadata.labels}
    source: pods

  - name: connect
    for: KafkaConnect
    object:
      kind: StatefulSet
      metadata: {name: <metadata.name>-connect}
      spec:
        replicas: <spec.replicas|3>
        podManagementPolicy: Parallel
        template:
          metadata:
            labels:
              strimzi.io/cluster: <metadata.name>
              strimzi.io/kind: KafkaConnect
              strimzi.io/name: <metadata.name>-connect
              app.kubernetes.io/name: kafka-connect
              app.kubernetes.io/instance: <metadata.name>
          spec:
            containers: [{name: connect, image: "${container.image}", securityContext: "${containerSecurity}"}]
    copy:
      pod.containers[name=connect].image: spec.image
      pod.containers[name=connect].resources: spec.resources
      pod.containers[name=connect].securityContext: spec.template.connectContainer.securityContext
      pod.tolerations: spec.template.pod.tolerations
      pod.affinity: spec.template.pod.affinity
      pod.topologySpreadConstraints: spec.template.pod.topologySpreadConstraints
      pod.priorityClassName: spec.template.pod.priorityClassName
      pod.securityContext: spec.template.pod.securityContext
      pod.schedulerName: spec.template.pod.schedulerName
      pod.imagePullSecrets: spec.template.pod.imagePullSecrets
    add: {template.metadata.labels: spec.template.pod.metadata.labels}
    source: pods
