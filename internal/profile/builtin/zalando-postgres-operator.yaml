apiVersion: profile.willrun/v1
kind: Operator
name: zalando-postgres-operator
summary: The pods of each cluster, the names and namespaces that the operator accepts, and the CRD and credentials that it makes.
sources:
  settings: zalando/postgres-operator at a7aaad0a (after v2.0.1), pkg/controller/controller.go and pkg/util/config/config.go
  names: zalando/postgres-operator at v1.5.0 and a7aaad0a, pkg/apis/acid.zalan.do/v1/util.go; pkg/util/config/config.go at v1.8.2 and v1.9.0
  openshift: zalando/postgres-operator at a7aaad0a, docs/quickstart.md; the default in pkg/util/config/config.go at v1.15.1 and v2.0.0
  pods: zalando/postgres-operator at a7aaad0a, pkg/cluster/k8sres.go
  crds: zalando/postgres-operator at a7aaad0a, pkg/controller/controller.go and pkg/util/config/config.go
detect:
  kinds: [Deployment]
  image: postgres-operator
  when: ${container.image.contains('zalan')}

group: acid.zalan.do
# Which namespaces it watches is mostly in a configuration of its own, which is not read.
controller: {kinds: postgresql, others: postgres-operator, source: settings}

makes:
  - {from: postgresql, name: "*.<metadata.name>.credentials*", source: settings}
  - {from: postgresql, kind: Service, name: [<metadata.name>, <metadata.name>-*], source: settings}

registers:
  - kinds: [postgresql]
    unless: {ConfigMap/<env CONFIG_MAP_NAME|none> enable_crd_registration: false}
    source: crds

rules:
  - name: name-needs-team
    for: postgresql
    versions: "<1.9"
    when: {spec.teamId: set}
    cel: &strayName ${!object.metadata.name.startsWith(object.spec.teamId.lowerAscii() + '-')}
    message: its name <metadata.name> does not start with its team, <spec.teamId>, so version <version> of the operator makes no pods for it
    advice: Start the name with the teamId and a dash, or upgrade the operator to 1.9 or later.
    source: names
  - name: name-needs-team-prefix
    for: postgresql
    versions: ">=1.9"
    when: {spec.teamId: set}
    any:
      ConfigMap/<env CONFIG_MAP_NAME|none> enable_team_id_clustername_prefix: true
      OperatorConfiguration configuration.enable_team_id_clustername_prefix: true
    cel: *strayName
    message: its name <metadata.name> does not start with its team, <spec.teamId>, which the operator is set to demand
    advice: Start the name with the teamId and a dash, or switch enable_team_id_clustername_prefix off.
    source: names
  - name: name-too-long
    for: postgresql
    versions: "<1.9"
    when: {length metadata.name: {above: 58}}
    message: its name has more than 58 characters, which leaves no room for the Service of its replicas
    advice: Shorten the name.
    source: names
  - name: namespace-not-watched
    for: postgresql
    with:
      config: {objects: OperatorConfiguration, where: {metadata.name: <env POSTGRES_OPERATOR_CONFIGURATION_OBJECT>}}
    when:
      count addon zalando-postgres-operator: 1
      config configuration.kubernetes.watched_namespace: {matches: '^[a-z0-9-]+$', not: <metadata.namespace>}
    unless: {env WATCHED_NAMESPACE: set}
    message: the operator watches only the namespace <config configuration.kubernetes.watched_namespace>, so it makes no pods for it
    advice: Set watched_namespace to "*", or move the resource.
    source: settings
  - name: one-namespace-only
    any:
      env WATCHED_NAMESPACE: "*,*"
      ConfigMap/<env CONFIG_MAP_NAME|none> watched_namespace: "*,*"
      OperatorConfiguration/<env POSTGRES_OPERATOR_CONFIGURATION_OBJECT|none> configuration.kubernetes.watched_namespace: "*,*"
    message: it is told to watch a list of namespaces, takes the list for one name, and exits at start
    advice: Name one namespace, or write "*" for all.
    source: settings
  - name: endpoints-on-openshift
    versions: "<2"
    when: {platform: openshift}
    unless:
      ConfigMap/<env CONFIG_MAP_NAME|none> kubernetes_use_configmaps: true
      OperatorConfiguration/<env POSTGRES_OPERATOR_CONFIGURATION_OBJECT|none> configuration.kubernetes_use_configmaps: true
    severity: warning
    message: >-
      the clusters that it makes keep their leader in Endpoints, which OpenShift does not let them write, so no pod becomes the primary
    advice: Set kubernetes_use_configmaps to true in the operator's configuration.
    source: openshift

pods:
  - name: spilo
    for: postgresql
    object:
      kind: StatefulSet
      metadata: {name: <metadata.name>}
      spec:
        replicas: <spec.numberOfInstances|1>
        template:
          metadata: {labels: {application: spilo, cluster-name: <metadata.name>}}
          spec:
            containers:
              - name: postgres
                image: <spec.dockerImage|ghcr.io/zalando/spilo-17>
                volumeMounts: [{name: pgdata, mountPath: /home/postgres/pgdata}]
        volumeClaimTemplates:
          - {metadata: {name: pgdata}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
    copy:
      pod.containers[name=postgres].resources: spec.resources
      pod.tolerations: spec.tolerations
      pod.affinity.nodeAffinity: spec.nodeAffinity
      pod.priorityClassName: spec.podPriorityClassName
      spec.volumeClaimTemplates[0].spec.resources.requests.storage: spec.volume.size
      spec.volumeClaimTemplates[0].spec.storageClassName: spec.volume.storageClass
      spec.volumeClaimTemplates[0].spec.selector: spec.volume.selector
    source: pods
