apiVersion: profile.willrun/v1
kind: Operator
name: rabbitmq-server
summary: Upgrades and downgrades with which a broker does not boot from its old data.
sources:
  flags: docker-library/rabbitmq issues 601 and 661; rabbitmq/rabbitmq-server pull request 7144
detect:
  kinds: [StatefulSet, Deployment]
  image: rabbitmq

rules:
  - name: skips-a-minor
    versions: ">=3.12"
    when: {minors: {above: 1}, installed version: "<3.13"}
    any: &persistent {spec.volumeClaimTemplates: set, pod volumes.persistentVolumeClaim: set}
    severity: warning
    helm: image.tag
    message: RabbitMQ <version> needs feature flags that <installed version> does not have, so it may not boot from the old data
    advice: Upgrade one minor version at a time, and run `rabbitmqctl enable_feature_flag all` after each.
    source: flags
  - name: downgrade
    when: {minors: {below: 0}}
    any: *persistent
    severity: warning
    helm: image.tag
    message: RabbitMQ does not support going back from <installed version> to <version>, so it may not boot from the newer data
    advice: Stay on the installed version, or move to a new cluster.
    source: flags
