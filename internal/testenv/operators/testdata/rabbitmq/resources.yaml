# makes: StatefulSet/plain-server StatefulSet/full-server StatefulSet/memory-server StatefulSet/overridden-server StatefulSet/vault-server
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: operator}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      containers:
        - name: operator
          image: ghcr.io/rabbitmq/cluster-operator:2.22.3
          env: [{name: OPERATOR_NAMESPACE, value: operator}]
---
{apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: plain}, spec: {}}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: full}
spec:
  replicas: 3
  image: example.com/rabbitmq:4.1
  imagePullSecrets: [{name: registry}]
  resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 1024Mi}}
  persistence: {storageClassName: fast, storage: 30Gi}
  tolerations: [{key: dedicated, operator: Equal, value: data, effect: NoSchedule}]
  affinity:
    nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: memory, annotations: {rabbitmq.com/disable-default-topology-spread-constraints: "true"}}
spec: {resources: {}, persistence: {storage: "0", emptyDir: {medium: Memory, sizeLimit: 1Gi}}}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: overridden}
spec:
  override:
    statefulSet:
      spec:
        replicas: 5
        volumeClaimTemplates:
          - {metadata: {name: persistence}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
          - {metadata: {name: quorum}, spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 4Gi}}}}
        template:
          metadata: {labels: {team: jobs}}
          spec:
            securityContext: {}
            priorityClassName: important
            nodeSelector: {pool: data}
            topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]
            initContainers: [{name: setup-container, securityContext: {}}]
            containers:
              - {name: rabbitmq, resources: {requests: {cpu: 300m}}}
              - {name: exporter, image: example.com/exporter:1}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: vault}
spec: {secretBackend: {vault: {role: rabbitmq, defaultUserPath: secret/data/rabbitmq}}}
