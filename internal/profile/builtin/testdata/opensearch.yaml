given:
  StatefulSet logs/search:
    image: opensearchproject/opensearch:2.19.1
examples:
  - {rule: admin-password-missing, fails: {}, passes: {tag: 2.11.1}}
  - {rule: admin-password-missing, fails: {}, passes: {env: {DISABLE_INSTALL_DEMO_CONFIG: "true"}}}
  - rule: admin-password-weak
    fails: {env: {OPENSEARCH_INITIAL_ADMIN_PASSWORD: admin}}
    passes: {env: {OPENSEARCH_INITIAL_ADMIN_PASSWORD: Tall-7-Example}}
  - rule: single-node-with-managers
    given: {env: {discovery.type: single-node}}
    fails: {env: {cluster.initial_master_nodes: "search-0,"}}
    passes: {}
  - rule: heap-above-limit
    given: {env: {OPENSEARCH_JAVA_OPTS: -Xmx512M -Xms512M}}
    fails: {container: {resources: {limits: {memory: 512Mi}}}}
    passes: {container: {resources: {limits: {memory: 1Gi}}}}
  - rule: admin-password-missing
    fails: {}
    passes: {ConfigMap logs/search: {data: {opensearch.yml: "plugins.security.disabled: true"}}}
