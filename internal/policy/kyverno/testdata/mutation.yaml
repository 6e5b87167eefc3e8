apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: a-pool}
spec:
  rules:
    - name: pool
      match: {any: [{resources: {kinds: [Pod]}}]}
      mutate: {patchStrategicMerge: {spec: {nodeSelector: {pool: apps}, securityContext: {runAsUser: 1000670000}}}}
    - name: secrets
      match: {any: [{resources: {kinds: [Secret]}}]}
      mutate: {patchStrategicMerge: {metadata: {labels: {seen: "yes"}}}}
---
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata: {name: hostname}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration: {expression: "Object{spec: Object.spec{hostname: object.spec.nodeSelector.pool}}"}
---
apiVersion: policies.kyverno.io/v1
kind: NamespacedMutatingPolicy
metadata: {name: priority, namespace: own}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  mutations:
    - patchType: JSONPatch
      jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/priorityClassName', value: 'own'}]"}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: quotas}
spec:
  rules:
    - name: quota
      match: {any: [{resources: {kinds: [Namespace]}}]}
      generate: {apiVersion: v1, kind: ResourceQuota, name: default, namespace: "{{ request.object.metadata.name }}", data: {spec: {hard: {pods: "10"}}}}
