apiVersion: profile.willrun/v1
kind: Operator
name: rabbitmq
summary: The Secrets that a RabbitmqCluster needs and makes.
sources:
  settings: rabbitmq/cluster-operator at 06cda8e8 (after v2.22.3), the variable OPERATOR_SCOPE_NAMESPACE
  resources: rabbitmq/cluster-operator at 06cda8e8 (after v2.22.3), internal/resource, and checkTLSSecrets in the controller
  scaling: rabbitmq/cluster-operator at 06cda8e8, the controller's scaleDown, and internal/scaling
  probe: rabbitmq/cluster-operator at v2.22.0, startupProbe in internal/resource/statefulset.go, and the commit 3218a339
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

rules:
  - name: scales-down
    for: RabbitmqCluster
    when: {spec.replicas: {default: 1, above: 0, below: <installed spec.replicas>}}
    message: it goes from <installed spec.replicas> replicas to fewer, which the operator refuses, and it then applies no other change
    advice: Keep the number of replicas, or move to a new cluster.
    source: scaling
  - name: storage-shrinks
    for: RabbitmqCluster
    when: {spec.persistence.storage: {below: <installed spec.persistence.storage>}}
    message: its storage shrinks from <installed spec.persistence.storage>, which the operator refuses
    advice: Keep the size.
    source: scaling
  - name: storage-added
    for: RabbitmqCluster
    when: {installed spec.persistence.storage: ["0", 0Gi], spec.persistence.storage: {above: 0}}
    message: it was made without persistent storage, which the operator cannot add
    advice: Move to a new cluster.
    source: scaling
  - name: probe-too-new
    for: RabbitmqCluster
    versions: ">=2.22"
    when:
      spec.image: {matches: '(^|/)rabbitmq:(3\.|4\.[01][.-]|4\.2\.[0-3](-|$))'}
      metadata.annotations[rabbitmq.com/legacy-startup-probe]: unset
    unless: {spec.override.statefulSet.spec.template.spec.containers.startupProbe: set}
    message: operator <version> probes an endpoint that RabbitMQ has only from 4.2.4, so pods of <spec.image> never become ready
    advice: Add the annotation rabbitmq.com/legacy-startup-probe=true, or use a newer image.
    fix:
      metadata.annotations[rabbitmq.com/legacy-startup-probe]: "true"
    source: probe
