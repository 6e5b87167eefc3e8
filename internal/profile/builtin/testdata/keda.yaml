given:
  ScaledObject shop/web: {spec: {scaleTargetRef: {name: web}, minReplicaCount: 1, triggers: [{type: cpu, metricType: Utilization}]}}
  Deployment shop/web: {image: "registry.example/web:1", container: {resources: {requests: {cpu: 100m}}}}
  Deployment keda/operator: {image: "ghcr.io/kedacore/keda:2.18.0"}
  Deployment keda/webhooks: {image: "ghcr.io/kedacore/keda-admission-webhooks:2.18.0"}
examples:
  - {rule: replicas-out-of-order, fails: {spec: {minReplicaCount: 3, maxReplicaCount: 2}}, passes: {spec: {maxReplicaCount: 1}}}
  - {rule: idle-not-below-minimum, fails: {spec: {idleReplicaCount: 1}}, passes: {spec: {idleReplicaCount: 0}}}
  - rule: resources-from-zero
    given: {spec: {minReplicaCount: 0}}
    fails: {}
    passes: {spec: {triggers: [{type: cpu}, {type: cron}]}}
  - {rule: cpu-without-request, fails: {Deployment shop/web: {container: {resources: null}}}, passes: {}}
  - rule: autoscaler-exists
    fails:
      installed HorizontalPodAutoscaler.autoscaling shop/web:
        spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
    passes:
      installed HorizontalPodAutoscaler.autoscaling shop/keda-hpa-web:
        spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
  - rule: name-too-long
    given: {ScaledObject shop/a-name-that-is-one-character-too-long-for-an-autoscaler: {spec: {scaleTargetRef: {name: web}}}}
    fails: {}
    passes: {spec: {advanced: {horizontalPodAutoscalerConfig: {name: web}}}}
  - rule: metadata-type
    given: {spec: {triggers: [{type: cpu, metadata: {type: Utilization, value: "60"}}]}}
    fails: {}
    passes: {Deployment keda/operator: {tag: 2.17.2}}
  - rule: identity-removed
    given: {TriggerAuthentication shop/queue: {}}
    fails: {spec: {podIdentity: {provider: azure}}}
    passes: {spec: {podIdentity: {provider: azure-workload}}}
  - {rule: kubernetes-too-old, fails: {kubernetes: "1.22"}, passes: {}}
  - {rule: kubernetes-too-new, fails: {Deployment keda/operator: {tag: 2.8.2}}, passes: {}}
