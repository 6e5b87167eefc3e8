# makes: StatefulSet/prometheus-plain StatefulSet/prometheus-full StatefulSet/prometheus-full-shard-1 StatefulSet/prometheus-host
# makes: StatefulSet/alertmanager-plain StatefulSet/alertmanager-full StatefulSet/alertmanager-local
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
          image: quay.io/prometheus-operator/prometheus-operator:v0.93.0
          args: [--prometheus-config-reloader=quay.io/prometheus-operator/prometheus-config-reloader:v0.93.0]
---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: plain}, spec: {}}
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: full, labels: {team: metrics}}
spec:
  version: v3.5.0
  replicas: 2
  shards: 2
  serviceAccountName: prometheus
  priorityClassName: important
  schedulerName: packer
  imagePullPolicy: Always
  imagePullSecrets: [{name: registry}]
  podMetadata: {labels: {team: metrics, app.kubernetes.io/name: other}, annotations: {sidecar.istio.io/inject: "false"}}
  nodeSelector: {pool: data}
  tolerations: [{key: dedicated, operator: Equal, value: data, effect: NoSchedule}]
  affinity:
    nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, additionalLabelSelectors: OnShard}
    - {maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, additionalLabelSelectors: OnResource}
  securityContext: {runAsUser: 1000, runAsNonRoot: true, fsGroup: 2000, seccompProfile: {type: RuntimeDefault}}
  resources: {requests: {cpu: 500m, memory: 2Gi}, limits: {memory: 4Gi}}
  storage: {volumeClaimTemplate: {spec: {storageClassName: fast, resources: {requests: {storage: 50Gi}}}}}
  secrets: [etcd.client]
  configMaps: [targets]
  thanos: {version: v0.39.2, resources: {requests: {memory: 128Mi}}}
  containers:
    - {name: config-reloader, resources: {limits: {memory: 80Mi}}}
    - {name: proxy, image: example.com/proxy:1}
  initContainers: [{name: chown, image: example.com/busybox:1, securityContext: {runAsUser: 0}}]
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: host}
spec:
  image: example.com/prometheus:v3.4.0
  hostNetwork: true
  automountServiceAccountToken: false
  thanos: {}
  storage: {emptyDir: {sizeLimit: 5Gi}}
  volumes: [{name: textfiles, hostPath: {path: /var/lib/textfiles}}]
  volumeMounts: [{name: textfiles, mountPath: /textfiles, readOnly: true}]
---
{apiVersion: monitoring.coreos.com/v1, kind: Alertmanager, metadata: {name: plain}, spec: {}}
---
apiVersion: monitoring.coreos.com/v1
kind: Alertmanager
metadata: {name: full}
spec:
  version: v0.28.1
  replicas: 3
  priorityClassName: important
  serviceAccountName: alertmanager
  podMetadata: {labels: {team: alerts}}
  nodeSelector: {pool: data}
  tolerations: [{key: dedicated, operator: Equal, value: data, effect: NoSchedule}]
  affinity:
    nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {team: alerts}}}
  securityContext: {runAsUser: 1000}
  resources: {requests: {cpu: 50m}, limits: {memory: 400Mi}}
  storage: {volumeClaimTemplate: {metadata: {name: data}, spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}}}
  secrets: [pager]
  volumes: [{name: config, emptyDir: {}}]
---
apiVersion: monitoring.coreos.com/v1
kind: Alertmanager
metadata: {name: local}
spec:
  listenLocal: true
  hostNetwork: true
  storage: {ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}}}
