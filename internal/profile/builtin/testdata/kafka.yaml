given:
  StatefulSet data/kafka: {image: "bitnamilegacy/kafka:3.9.0-debian-12-r1", env: {KAFKA_CFG_ZOOKEEPER_CONNECT: "zookeeper:2181"}}
examples:
  - {rule: zookeeper-gone, fails: {tag: 4.0.0-debian-12-r3}, passes: {}}
  - {rule: both-modes, fails: {env: {KAFKA_CFG_PROCESS_ROLES: broker}}, passes: {}}
  - {rule: no-mode, fails: {env: null}, passes: {}}
