apiVersion: profile.willrun/v1
kind: Operator
name: kafka
summary: The choice between KRaft and ZooKeeper in Bitnami's image.
sources:
  modes: bitnami/containers, kafka_validate in libkafka.sh for Kafka 3
  four: bitnami/charts at 5165628ae0, the notes on upgrading in bitnami/kafka/README.md
detect:
  kinds: [StatefulSet, Deployment]
  image: kafka
  repository: bitnami

rules:
  - name: zookeeper-gone
    versions: ">=4"
    when: {env KAFKA*_ZOOKEEPER_CONNECT: set, env KAFKA_CFG_PROCESS_ROLES: unset}
    message: it is set up for ZooKeeper, which Kafka <version> no longer uses, so it exits at start
    advice: Stay on Kafka 3.9 until you have migrated to KRaft.
    source: four
  - name: both-modes
    versions: ">=3.5 <4"
    when: {env KAFKA_CFG_ZOOKEEPER_CONNECT: {matches: .}, env KAFKA_CFG_PROCESS_ROLES: {matches: .}}
    unless: {env KAFKA_CFG_ZOOKEEPER_METADATA_MIGRATION_ENABLE: ["yes", "true", "1"], container volumeMounts.mountPath: "*/config*"}
    message: it is set up for both KRaft and ZooKeeper outside a migration, so it exits at start
    advice: Remove either KAFKA_CFG_PROCESS_ROLES or KAFKA_CFG_ZOOKEEPER_CONNECT.
    source: modes
  - name: no-mode
    versions: ">=3.6"
    when: {env KAFKA*_ZOOKEEPER_CONNECT: unset, env KAFKA_CFG_PROCESS_ROLES: unset, args: unset}
    unless: {container volumeMounts.mountPath: "*/config*"}
    message: it is set up for neither KRaft nor ZooKeeper, so it exits at start
    advice: Set KAFKA_CFG_PROCESS_ROLES, KAFKA_CFG_NODE_ID and the quorum's voters.
    source: modes
