apiVersion: profile.willrun/v1
kind: Operator
name: keda
summary: The target, the credentials and the triggers of each ScaledObject, and what a release of KEDA has dropped.
sources:
  settings: kedacore/keda at 8b4f083ca (after v2.20.2), cmd/operator/main.go and pkg/util
  target: kedacore/keda at 8b4f083ca (after v2.20.2), apis/keda/v1alpha1/gvkr.go and controllers/keda/scaledobject_controller.go
  triggers: kedacore/keda at 8b4f083ca (after v2.20.2), pkg/scaling/resolver/scale_resolvers.go
  webhook: kedacore/keda at v2.18.0 and v2.20.2, scaledobject_webhook.go and scaledobject_types.go in apis/keda/v1alpha1
  changes: kedacore/keda at v2.20.2, CHANGELOG.md, and pkg/scalers at v2.18.0
reads: {env: [WATCH_NAMESPACE, WATCH_LABEL_SELECTOR, KEDA_CLUSTER_OBJECT_NAMESPACE]}
detect:
  kinds: [Deployment]
  image: keda
  when: ${!container.name.matches('metrics|webhook')}
components:
  webhooks:
    image: keda-admission-webhooks
versions: ">=2"

group: keda.sh
controller:
  kinds: "*"
  namespaces: ${env.get('WATCH_NAMESPACE', '')}
  home: ${env.get('KEDA_CLUSTER_OBJECT_NAMESPACE', ns)}
  alone: true
  class: ${env.get('WATCH_LABEL_SELECTOR', '')}
  source: settings

references:
  - name: target
    from: ScaledObject
    field: spec.scaleTargetRef
    names: [Deployment.apps, StatefulSet.apps]
    effect: nothing is scaled
    source: target
  - name: authentication
    from: [ScaledObject, ScaledJob]
    field: spec.triggers.authenticationRef
    names: [TriggerAuthentication, ClusterTriggerAuthentication]
    effect: the trigger has no credentials
    source: triggers
  - name: secret
    from: [TriggerAuthentication, ClusterTriggerAuthentication]
    field: spec.secretTargetRef
    names: Secret
    effect: the trigger gets an empty value
    source: triggers
  - name: config-map
    from: [TriggerAuthentication, ClusterTriggerAuthentication]
    field: spec.configMapTargetRef
    names: ConfigMap
    effect: the trigger gets an empty value
    source: triggers

makes:
  - {name: kedaorg-certs, source: settings}

rules:
  - name: replicas-out-of-order
    for: ScaledObject
    when: {spec.minReplicaCount: {above: <spec.maxReplicaCount|100>}}
    message: its minReplicaCount is above its maxReplicaCount, so KEDA refuses it
    advice: Lower the minimum, or raise the maximum.
    source: webhook
  - name: idle-not-below-minimum
    for: ScaledObject
    when: {spec.idleReplicaCount: {atLeast: <spec.minReplicaCount|0>}}
    unless: {spec.minReplicaCount: 0}
    message: its idleReplicaCount is not below its minReplicaCount, so KEDA refuses it
    advice: Remove idleReplicaCount, or set it to 0 with a minimum of 1 or more.
    source: webhook
  - name: resources-from-zero
    for: ScaledObject
    versions: ">=2.11"
    when: {spec.triggers.type: [cpu, memory], spec.minReplicaCount: [unset, 0]}
    unless: {spec.triggers.type: {not: [cpu, memory]}, addon keda/webhooks: unset}
    message: it has only cpu and memory triggers and a minimum of 0, so KEDA's webhook refuses it
    advice: Set minReplicaCount to 1 or more.
    fix: {spec.minReplicaCount: 1}
    source: webhook
  - name: cpu-without-request
    for: ScaledObject
    each: Deployment.apps/<spec.scaleTargetRef.name> spec.template.spec.containers
    when:
      spec.scaleTargetRef.kind: [unset, Deployment]
      spec.triggers[type=cpu]: set
      spec.triggers[type=cpu].metadata.containerName: unset
      item resources.requests.cpu: unset
      item resources.limits.cpu: unset
    unless: {LimitRange/*: set}
    message: it has a cpu trigger and container <item name> requests no CPU, so KEDA cannot scale on it
    advice: Give the container a request for CPU.
    source: webhook
  - name: autoscaler-exists
    for: ScaledObject
    with:
      others:
        objects: HorizontalPodAutoscaler.autoscaling/*
        where:
          spec.scaleTargetRef.name: <spec.scaleTargetRef.name>
          spec.scaleTargetRef.kind: <spec.scaleTargetRef.kind|Deployment>
          metadata.labels[scaledobject.keda.sh/name]: unset
          metadata.name: {not: keda-hpa-*}
    when: {others: set}
    unless:
      metadata.annotations[scaledobject.keda.sh/transfer-hpa-ownership]: true
    message: HorizontalPodAutoscaler <others metadata.name> scales its target already, so KEDA refuses it
    advice: Delete that autoscaler first, or take it over with the annotation scaledobject.keda.sh/transfer-hpa-ownership.
    source: webhook
  - name: name-too-long
    for: ScaledObject
    when: {length metadata.name: {above: 54}, spec.advanced.horizontalPodAutoscalerConfig.name: unset}
    message: the name of its autoscaler, keda-hpa-<metadata.name>, is longer than 63 characters, so KEDA makes none
    advice: Shorten the name, or set spec.advanced.horizontalPodAutoscalerConfig.name.
    source: webhook
  - name: metadata-type
    for: ScaledObject
    versions: ">=2.18"
    each: spec.triggers
    when: {item type: [cpu, memory], item metadata.type: set}
    message: KEDA has had no metadata.type in a <item type> trigger since 2.18, so nothing is scaled
    advice: Move the value to the trigger's metricType.
    fix: {item metricType: <item metadata.type>, item metadata.type: unset}
    source: changes
  - name: identity-removed
    for: [TriggerAuthentication, ClusterTriggerAuthentication]
    versions: ">=2.15"
    when: {spec.podIdentity.provider: [azure, aws-kiam]}
    message: KEDA has had no identity provider <spec.podIdentity.provider> since 2.15, so its triggers have no credentials
    advice: Use azure-workload or aws.
    source: changes
  - name: kubernetes-too-old
    versions: ">=2.9"
    when: {kubernetes: "<1.23"}
    message: KEDA <version> makes autoscalers of autoscaling/v2, which Kubernetes serves only from 1.23 on
    advice: Use KEDA 2.8, or upgrade the cluster.
    source: changes
  - name: kubernetes-too-new
    versions: "<2.9"
    when: {kubernetes: ">=1.26"}
    message: KEDA <version> makes autoscalers of autoscaling/v2beta2, which Kubernetes 1.26 has removed
    advice: Upgrade KEDA.
    source: changes
