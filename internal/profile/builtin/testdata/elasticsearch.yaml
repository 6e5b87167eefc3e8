given:
  StatefulSet logs/search:
    image: docker.elastic.co/elasticsearch/elasticsearch:8.15.0
    replicas: 3
    spec:
      volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
examples:
  - rule: single-node-with-masters
    given: {env: {cluster.initial_master_nodes: "search-0,"}}
    fails: {files: {/usr/share/elasticsearch/config/elasticsearch.yml: {discovery.type: single-node}}}
    passes: {}
  - rule: dropped-in-8
    fails: {env: {node.master: "true"}}
    passes: {tag: 7.17.3, env: {node.master: "true"}}
  - rule: heap-above-limit
    given: {container: {resources: {limits: {memory: 1Gi}}}}
    fails: {env: {ES_JAVA_OPTS: -Xmx1g -Xms1g}}
    passes: {env: {ES_JAVA_OPTS: -Xmx512m -Xms512m}}
  - rule: one-node-never-green
    given: {container: {readinessProbe: {exec: {command: [bash, -c, "curl localhost:9200/_cluster/health?wait_for_status=green"]}}}}
    fails: {replicas: 1}
    passes: {}
  - {rule: upgrade-to-8, fails: {from: 7.10.2}, passes: {from: 7.17.3}}
  - {rule: upgrade-to-9, fails: {tag: 9.0.1, from: 8.15.0}, passes: {tag: 9.0.1, from: 8.18.0}}
  - {rule: downgrade, fails: {from: 8.16.0}, passes: {from: 8.14.0}}
