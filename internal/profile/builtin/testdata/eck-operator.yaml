given:
  Elasticsearch logs/search: {spec: {version: 8.15.0, nodeSets: [{name: all, count: 1}]}}
  installed StatefulSet elastic-system/elastic-operator: {image: "docker.elastic.co/eck/eck-operator:3.1.0"}
examples:
  - rule: no-master
    fails: {spec: {nodeSets: [{name: all, count: 1, config: {node.roles: [data]}}]}}
    passes: {spec: {nodeSets: [{name: all, count: 1, config: {node.roles: [master, data]}}]}}
  - rule: old-roles
    fails: {spec: {nodeSets: [{name: all, count: 1, config: {node.master: true}}]}}
    passes: {spec: {version: 7.17.3, nodeSets: [{name: all, count: 1, config: {node.master: true}}]}}
  - rule: data-claim-name
    fails: {spec: {nodeSets: [{name: all, count: 1, volumeClaimTemplates: [{metadata: {name: data}}]}]}}
    passes: {spec: {nodeSets: [{name: all, count: 1, volumeClaimTemplates: [{metadata: {name: elasticsearch-data}}]}]}}
  - rule: security-off
    fails: {spec: {nodeSets: [{name: all, count: 1, config: {xpack.security.enabled: false}}]}}
    passes: {}
  - rule: upgrade-to-8
    fails: {installed Elasticsearch logs/search: {spec: {version: 7.10.2}}}
    passes: {installed Elasticsearch logs/search: {spec: {version: 7.17.3}}}
  - rule: upgrade-to-9
    given: {spec: {version: 9.0.1}}
    fails: {installed Elasticsearch logs/search: {spec: {version: 8.15.0}}}
    passes: {installed Elasticsearch logs/search: {spec: {version: 8.18.0}}}
  - pods: nodes
    given: {spec: {nodeSets: [{name: all, count: 1}]}}
    fails:
      spec:
        nodeSets:
          - {name: all, count: 1, podTemplate: {spec: {containers: [{name: elasticsearch, resources: {requests: {memory: 900Gi}}}]}}}
    passes: {}
  - rule: elasticsearch
    given: {Kibana.kibana.k8s.elastic.co logs/kibana: {}}
    fails: {spec: {elasticsearchRef: {name: serach}}}
    passes: {spec: {elasticsearchRef: {name: search}}}
