apiVersion: profile.willrun/v1
kind: Operator
name: rabbitmq
summary: The StatefulSet of each RabbitmqCluster, and the Secrets that it needs and makes.
sources:
  statefulset: rabbitmq/cluster-operator, internal/resource/statefulset.go at each minor release from v2.12 to v2.22
  settings: rabbitmq/cluster-operator at 06cda8e8 (after v2.22.3), the variable OPERATOR_SCOPE_NAMESPACE
  resources: rabbitmq/cluster-operator at 06cda8e8 (after v2.22.3), internal/resource, and checkTLSSecrets in the controller
  scaling: rabbitmq/cluster-operator at 06cda8e8, the controller's scaleDown, and internal/scaling
  probe: rabbitmq/cluster-operator at v2.22.0, startupProbe in internal/resource/statefulset.go, and the commit 3218a339
reads:
  env: [OPERATOR_SCOPE_NAMESPACE, DEFAULT_IMAGE_PULL_SECRETS, DEFAULT_USER_UPDATER_IMAGE]
  kinds: [RabbitmqCluster.rabbitmq.com]
  fields:
    RabbitmqCluster.rabbitmq.com: [spec.persistence, spec.secretBackend.vault.defaultUserPath]
proved: 2.22.3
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
  - {from: RabbitmqCluster, kind: ServiceAccount, name: <metadata.name>-server, source: resources}
  - {from: RabbitmqCluster, kind: Service, name: [<metadata.name>, <metadata.name>-nodes], source: resources}

pods:
  - name: server
    for: RabbitmqCluster
    unless:
      metadata.labels[rabbitmq.com/pauseReconciliation]: true
    variables:
      image: <spec.image|env DEFAULT_RABBITMQ_IMAGE|rabbitmq:4.2.6-management>
      isInMemory: ${amount(string(object.?spec.?persistence.?storage.orValue('10Gi'))) == 0}
      usesVault: ${object.?spec.?secretBackend.?vault.?defaultUserPath.hasValue()}
      # An override with an empty securityContext removes the operator's, as OpenShift needs.
      override: ${object.?spec.?override.?statefulSet.?spec.?template.?spec.orValue({})}
      emptied: >-
        ${([merge(override, {'name': 'pod'})] + override.get('containers', []) + override.get('initContainers', []))
        .filter(part, part.get('securityContext', null) == {}).map(part, part.name)}
      isLocked: ${version.atLeast('2.17.0')}
      podContext:
        runAsUser: 999
        fsGroup: 0
        runAsNonRoot: "${isLocked ? true : null}"
        seccompProfile: "${isLocked ? {'type': 'RuntimeDefault'} : null}"
      context:
        privileged: false
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        runAsNonRoot: true
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      setup: "${version.atLeast('2.13.0') ? {'cpu': '20m', 'memory': '64Mi'} : {'cpu': '100m', 'memory': '500Mi'}}"
      updater:
        name: default-user-credential-updater
        image: ${env.get('DEFAULT_USER_UPDATER_IMAGE', 'ghcr.io/rabbitmq/default-user-credential-updater:1.0.14')}
        resources: {requests: {cpu: 10m, memory: 512Ki}, limits: {cpu: 500m, memory: 128Mi}}
      spread:
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: {matchLabels: {app.kubernetes.io/name: <metadata.name>}}
      isSpread: ${object.metadata.?annotations[?'rabbitmq.com/disable-default-topology-spread-constraints'].orValue('') != 'true'}
      claim: {metadata: {name: persistence}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}
    object:
      kind: StatefulSet
      metadata: {name: <metadata.name>-server}
      spec:
        replicas: <spec.override.statefulSet.spec.replicas|spec.replicas|1>
        podManagementPolicy: <spec.override.statefulSet.spec.podManagementPolicy|Parallel>
        template:
          metadata:
            labels: {app.kubernetes.io/name: <metadata.name>, app.kubernetes.io/component: rabbitmq, app.kubernetes.io/part-of: rabbitmq}
            annotations:
              vault.hashicorp.com/agent-inject: "${usesVault ? 'true' : null}"
          spec:
            serviceAccountName: <metadata.name>-server
            automountServiceAccountToken: true
            imagePullSecrets: "${env.get('DEFAULT_IMAGE_PULL_SECRETS', '').split(',').filter(n, n != '').map(n, {'name': n})}"
            securityContext: "${'pod' in emptied ? null : podContext}"
            topologySpreadConstraints: ["${isSpread ? spread : null}"]
            initContainers:
              - name: setup-container
                image: ${image}
                resources: {requests: "${setup}", limits: "${setup}"}
                securityContext: "${isLocked && !('setup-container' in emptied) ? context : null}"
            containers:
              - name: rabbitmq
                image: ${image}
                ports:
                  - {name: amqp, containerPort: 5672}
                  - {name: amqps, containerPort: 5671}
                  - {name: management, containerPort: 15672}
                  - {name: prometheus, containerPort: 15692}
                readinessProbe: {tcpSocket: {port: amqp}}
                resources: {requests: {cpu: 1, memory: 2Gi}, limits: {cpu: 2, memory: 2Gi}}
                securityContext: "${isLocked && !('rabbitmq' in emptied) ? context : null}"
              - "${usesVault ? updater : null}"
            volumes:
              - "${isInMemory ? {'name': 'persistence', 'emptyDir': object.spec.persistence.get('emptyDir', {})} : null}"
              # An override may mount these.
              - {name: rabbitmq-erlang-cookie, emptyDir: {}}
              - {name: rabbitmq-plugins, emptyDir: {}}
              - {name: rabbitmq-confd, projected: {}}
              - {name: pod-info, downwardAPI: {}}
        volumeClaimTemplates: ["${isInMemory ? null : claim}"]
    copy:
      pod.tolerations: spec.tolerations
      pod.affinity: spec.affinity
      pod.imagePullSecrets: spec.imagePullSecrets
      pod.containers[name=rabbitmq].resources: spec.resources
      spec.volumeClaimTemplates[0].spec.storageClassName: spec.persistence.storageClassName
      spec.volumeClaimTemplates[0].spec.resources.requests.storage: spec.persistence.storage
      spec.volumeClaimTemplates: spec.override.statefulSet.spec.volumeClaimTemplates
    patch:
      template: spec.override.statefulSet.spec.template
    source: statefulset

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
