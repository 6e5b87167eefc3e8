apiVersion: profile.willrun/v1
kind: Operator
name: elasticsearch
summary: Settings, heap sizes and upgrades with which Elasticsearch does not start or never becomes ready.
sources:
  discovery: opensearch-project/helm-charts issue 111, which shows the check that OpenSearch took over from Elasticsearch 7
  chart: elastic/helm-charts at 2fd64d0a, elasticsearch/README.md, values.yaml and BREAKING_CHANGES.md, and issue 783
  versions: elastic/cloud-on-k8s at v3.5.0, pkg/controller/elasticsearch/version/supported_versions.go and validation/validations.go
detect:
  image: elasticsearch
files:
  config: {path: /usr/share/elasticsearch/config/elasticsearch.yml}

rules:
  - name: single-node-with-masters
    versions: ">=7"
    when:
      env cluster.initial_master_nodes: {matches: '\w'}
    any:
      env discovery.type: single-node
      config [discovery.type]: single-node
      config discovery.type: single-node
    message: it has both discovery.type single-node and cluster.initial_master_nodes, so Elasticsearch exits at start
    advice: Remove one of the two. With one replica, the chart needs no discovery.type.
    source: discovery
  - name: dropped-in-8
    versions: ">=8"
    any:
      env node.master: set
      env node.data: set
      env node.ingest: set
      env discovery.zen.*: set
      keys config: [node.master, node.data, node.ingest, discovery.zen.*]
    message: Elasticsearch 8 has none of node.master, node.data, node.ingest and discovery.zen, so it exits at start
    advice: Use node.roles, discovery.seed_hosts and cluster.initial_master_nodes.
    source: chart
  - name: heap-above-limit
    sensitive: true
    when: {container resources.limits.memory: set}
    cel: >-
      ${env.get('ES_JAVA_OPTS', '').split(' ').exists(option, option.matches('^-Xms[0-9]+[gGmM]$') &&
      amount(option.substring(4).upperAscii() + 'i') >= amount(string(container.resources.limits.memory)))}
    message: its heap is at least its memory limit of <container resources.limits.memory>, so it is killed while it starts
    advice: Set -Xms and -Xmx in ES_JAVA_OPTS to half of the limit.
    helm: esJavaOpts
    source: chart
  - name: one-node-never-green
    sensitive: true
    when:
      spec.replicas: 1
      container readinessProbe.exec.command: {matches: wait_for_status=green}
      count addon elasticsearch: 1
    severity: warning
    message: its probe waits for a green cluster, and one node stays yellow once an index has a replica, so it is not ready after a restart
    advice: Set clusterHealthCheckParams to wait_for_status=yellow&timeout=1s.
    helm: clusterHealthCheckParams
    source: chart
  - name: upgrade-to-8
    when: {installed version: "<7.17", version: ">=8", spec.volumeClaimTemplates: set}
    message: Elasticsearch <version> cannot open the data of <installed version>, so it exits at start
    advice: Upgrade to 7.17 first.
    source: versions
  - name: upgrade-to-9
    when: {installed version: ">=7.17 <8.18", version: ">=9", spec.volumeClaimTemplates: set}
    message: Elasticsearch <version> cannot open the data of <installed version>, so it exits at start
    advice: Upgrade to the last release of version 8 first.
    source: versions
  - name: downgrade
    when: {minors: {below: 0}, spec.volumeClaimTemplates: set}
    message: Elasticsearch <version> cannot open the data of the newer <installed version>, so it exits at start
    advice: Keep the version, or restore a snapshot into a new cluster.
    source: versions
