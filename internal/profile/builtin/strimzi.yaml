apiVersion: profile.willrun/v1
kind: Operator
name: strimzi
summary: The Kafka of each topic, user and node pool, and the Secrets that Strimzi makes.
sources:
  settings: strimzi/strimzi-kafka-operator at 8541da1e33 (after 1.2.0), the Cluster Operator's variables and the deployment to several namespaces, in documentation/modules
  entities: strimzi/strimzi-kafka-operator at 8541da1e33 (after 1.2.0), EntityTopicOperator.java, EntityUserOperator.java and KafkaUserModel.java
  names: strimzi/strimzi-kafka-operator at 8541da1e33 (after 1.2.0), KafkaResources.java
  connect: strimzi/strimzi-kafka-operator at 8541da1e33 (after 1.2.0), AbstractConnectOperator.java and KafkaConnectAssemblyOperator.java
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
