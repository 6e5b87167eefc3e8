apiVersion: profile.willrun/v1
kind: Operator
name: keda
summary: The target and the credentials of each ScaledObject.
sources:
  settings: kedacore/keda at 8b4f083ca (after v2.20.2), cmd/operator/main.go and pkg/util
  target: kedacore/keda at 8b4f083ca (after v2.20.2), apis/keda/v1alpha1/gvkr.go and controllers/keda/scaledobject_controller.go
  triggers: kedacore/keda at 8b4f083ca (after v2.20.2), pkg/scaling/resolver/scale_resolvers.go
reads: {env: [WATCH_NAMESPACE, WATCH_LABEL_SELECTOR, KEDA_CLUSTER_OBJECT_NAMESPACE]}
detect:
  kinds: [Deployment]
  image: keda
  when: ${!container.name.matches('metrics|webhook')}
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
