apiVersion: profile.willrun/v1
kind: Operator
name: rabbitmq
summary: The Secrets that a RabbitmqCluster needs and makes.
sources:
  settings: rabbitmq/cluster-operator at 06cda8e8 (after v2.22.3), the variable OPERATOR_SCOPE_NAMESPACE
  resources: rabbitmq/cluster-operator at 06cda8e8 (after v2.22.3), internal/resource, and checkTLSSecrets in the controller
reads: {env: [OPERATOR_SCOPE_NAMESPACE]}
detect:
  kinds: [Deployment]
  image: cluster-operator|rabbitmq-cluster-operator
  when: ${container.image.contains('rabbitmq')}

group: rabbitmq.com
controller:
  kinds: RabbitmqCluster
  namespaces: ${env.get('OPERATOR_SCOPE_NAMESPACE', '')}
  alone: true
  source: settings

references:
  - name: tls
    from: RabbitmqCluster
    field: [spec.tls.secretName, spec.tls.caSecretName]
    names: Secret
    effect: the operator makes no pods
    source: resources

makes:
  - {from: RabbitmqCluster, name: [<metadata.name>-default-user, <metadata.name>-erlang-cookie], source: resources}
  - {from: RabbitmqCluster, kind: Service, name: [<metadata.name>, <metadata.name>-nodes], source: resources}
