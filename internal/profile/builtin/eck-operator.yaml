apiVersion: profile.willrun/v1
kind: Operator
name: eck-operator
summary: The pods of each Elasticsearch, what the operator refuses in one, and the Elasticsearch that a Kibana names.
sources:
  validation: elastic/cloud-on-k8s at v3.5.0, pkg/controller/elasticsearch/validation and version/supported_versions.go
  pods: elastic/cloud-on-k8s at v3.5.0, pkg/controller/elasticsearch/nodespec and volume
  settings: elastic/cloud-on-k8s at v3.5.0, UnsupportedSettings in pkg/apis/elasticsearch/v1
  associations: elastic/cloud-on-k8s at v3.5.0, pkg/controller/association
detect:
  image: eck-operator|eck-operator-ubi|eck-operator-fips

group: elasticsearch.k8s.elastic.co
references:
  - name: elasticsearch
    from: [Kibana.kibana.k8s.elastic.co, Beat.beat.k8s.elastic.co, ApmServer.apm.k8s.elastic.co]
    field: spec.elasticsearchRef
    names: Elasticsearch
    unless: {spec.elasticsearchRef.secretName: "*"}
    effect: the operator makes no pod for it
    source: associations

rules:
  - name: no-master
    for: Elasticsearch
    when:
      spec.nodeSets.config[node.roles]: {none: master}
      count spec.nodeSets: 1
    any:
      spec.nodeSets.config[node.roles]: set
      spec.nodeSets.config[node.master]: false
    message: its only node set lacks the role master, so the operator refuses it
    advice: Add master to node.roles.
    source: validation
  - name: old-roles
    for: Elasticsearch
    when:
      spec.version: {version: ">=8"}
      keys spec.nodeSets.config: [node.master, node.data, node.ingest]
    message: Elasticsearch <spec.version> has none of node.master, node.data and node.ingest, so its nodes do not start
    advice: Use node.roles.
    source: validation
  - name: data-claim-name
    for: Elasticsearch
    each: spec.nodeSets
    when:
      item volumeClaimTemplates.metadata.name: {not: elasticsearch-data}
      item podTemplate.spec.containers.volumeMounts: unset
      item podTemplate.spec.initContainers.volumeMounts: unset
    message: node set <item name> has a claim that is neither named elasticsearch-data nor mounted, so the operator refuses it
    advice: Name the claim for the data elasticsearch-data.
    source: validation
  - name: security-off
    for: Elasticsearch
    when:
      spec.nodeSets.config[xpack.security.enabled]: false
    severity: warning
    message: xpack.security.enabled is reserved for the operator, which cannot manage the cluster without it
    advice: Remove it. To serve plain HTTP, set spec.http.tls.selfSignedCertificate.disabled to true.
    source: settings
  - name: upgrade-to-8
    for: Elasticsearch
    when: {installed spec.version: {version: "<7.17"}, spec.version: {version: ">=8"}}
    message: the operator refuses the step from <installed spec.version> to <spec.version>
    advice: Upgrade to 7.17 first.
    source: validation
  - name: upgrade-to-9
    for: Elasticsearch
    when: {installed spec.version: {version: ">=7.17 <8.18"}, spec.version: {version: ">=9"}}
    message: the operator refuses the step from <installed spec.version> to <spec.version>
    advice: Upgrade to the last release of version 8 first.
    source: validation

pods:
  - name: nodes
    for: Elasticsearch
    each: spec.nodeSets
    object:
      kind: StatefulSet
      metadata: {name: <metadata.name>-es-<item name>}
      spec:
        replicas: <item count|0>
        podManagementPolicy: Parallel
        template:
          metadata:
            labels:
              common.k8s.elastic.co/type: elasticsearch
              elasticsearch.k8s.elastic.co/cluster-name: <metadata.name>
              elasticsearch.k8s.elastic.co/statefulset-name: <metadata.name>-es-<item name>
          spec:
            containers:
              - name: elasticsearch
                image: docker.elastic.co/elasticsearch/elasticsearch:<spec.version>
                resources: {requests: {memory: 2Gi}, limits: {memory: 2Gi}}
                securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeClaimTemplates:
          - metadata: {name: elasticsearch-data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    # A volume of the claim's name takes its place.
    unless: {item podTemplate.spec.volumes.name: elasticsearch-data}
    copy:
      pod.containers[name=elasticsearch].image: spec.image
      pod.containers[name=elasticsearch].resources: item podTemplate.spec.containers[name=elasticsearch].resources
      pod.affinity: item podTemplate.spec.affinity
      pod.nodeSelector: item podTemplate.spec.nodeSelector
      pod.tolerations: item podTemplate.spec.tolerations
      pod.topologySpreadConstraints: item podTemplate.spec.topologySpreadConstraints
      pod.priorityClassName: item podTemplate.spec.priorityClassName
      pod.serviceAccountName: item podTemplate.spec.serviceAccountName
      pod.securityContext: item podTemplate.spec.securityContext
      spec.volumeClaimTemplates[0].spec.storageClassName: item volumeClaimTemplates[0].spec.storageClassName
      spec.volumeClaimTemplates[0].spec.resources: item volumeClaimTemplates[0].spec.resources
    source: pods
