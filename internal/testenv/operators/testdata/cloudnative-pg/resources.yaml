# makes: Job/plain-1-initdb Job/full-1-initdb Job/templates-1-initdb
# then: Pod/plain-1 Pod/full-1 Pod/templates-1 Deployment/plain-pool Deployment/full-pool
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
          image: ghcr.io/cloudnative-pg/cloudnative-pg:1.30.2
          args: [controller]
          env: [{name: OPERATOR_NAMESPACE, value: operator}]
---
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: plain}, spec: {instances: 1, storage: {size: 1Gi}}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: full}
spec:
  instances: 3
  imageName: example.com/postgresql:16.4
  imagePullPolicy: Always
  priorityClassName: important
  postgresUID: 999
  postgresGID: 998
  inheritedMetadata: {labels: {team: orders}, annotations: {linkerd.io/inject: disabled}}
  resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 1Gi}}
  storage: {size: 20Gi, storageClass: fast}
  walStorage: {size: 5Gi}
  tablespaces: [{name: Cold_Data, storage: {size: 100Gi, storageClass: fast}}]
  ephemeralVolumesSizeLimit: {shm: 256Mi, temporaryData: 1Gi}
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {team: x}}}
  affinity:
    podAntiAffinityType: required
    topologyKey: topology.kubernetes.io/zone
    nodeSelector: {pool: data}
    tolerations: [{key: dedicated, operator: Equal, value: data, effect: NoSchedule}]
    nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}
    additionalPodAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: batch}}}]
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: templates}
spec:
  instances: 1
  affinity: {enablePodAntiAffinity: false}
  seccompProfile: {type: Unconfined}
  podSecurityContext: {runAsUser: 2000, supplementalGroups: [3000]}
  securityContext: {readOnlyRootFilesystem: false, capabilities: {add: [IPC_LOCK]}}
  resources: {limits: {cpu: "1", memory: 512Mi}}
  storage: {pvcTemplate: {accessModes: [ReadWriteOncePod], storageClassName: fast, resources: {requests: {storage: 3Gi}}}}
  ephemeralVolumeSource: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}}
---
{apiVersion: postgresql.cnpg.io/v1, kind: Pooler, metadata: {name: plain-pool}, spec: {cluster: {name: plain}, pgbouncer: {}}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: full-pool}
spec:
  cluster: {name: templates}
  instances: 2
  pgbouncer: {}
  template:
    metadata: {labels: {team: orders}}
    spec:
      tolerations: [{key: dedicated, operator: Equal, value: data, effect: NoSchedule}]
      nodeSelector: {pool: data}
      containers: [{name: pgbouncer, image: example.com/pgbouncer:1, resources: {requests: {cpu: 100m}}}]
