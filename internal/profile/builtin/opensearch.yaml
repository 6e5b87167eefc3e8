apiVersion: profile.willrun/v1
kind: Operator
name: opensearch
summary: The admin password, discovery settings and heap size with which OpenSearch exits at start.
sources:
  password: opensearch-project/helm-charts at 3c0157e, README.md, and the message of OpenSearch for a password that it refuses
  discovery: opensearch-project/helm-charts issue 111
  heap: opensearch-project/helm-charts at 3c0157e, opensearchJavaOpts in charts/opensearch/README.md
detect:
  image: opensearch
  repository: opensearchproject
files:
  config: {path: /usr/share/opensearch/config/opensearch.yml}

rules:
  - name: admin-password-missing
    versions: ">=2.12"
    when: {env OPENSEARCH_INITIAL_ADMIN_PASSWORD: empty}
    unless: &securedOtherwise
      env DISABLE_INSTALL_DEMO_CONFIG: true
      env DISABLE_SECURITY_PLUGIN: true
      container command: set
      StatefulSet.apps/<metadata.name> status.readyReplicas: {above: 0}
    cel: &withDemoSecurity >-
      ${!cluster.list('ConfigMap', ns).exists(c, c.get('data', {}).get('opensearch.yml', '').matches('(?m)^plugins(:|[.]security)'))}
    message: OPENSEARCH_INITIAL_ADMIN_PASSWORD is not set, so OpenSearch exits at start
    advice: Set that variable from a Secret, or bring your own security configuration and set DISABLE_INSTALL_DEMO_CONFIG to true.
    helm: extraEnvs
    source: password
  - name: admin-password-weak
    versions: ">=2.12"
    when:
      env OPENSEARCH_INITIAL_ADMIN_PASSWORD: {matches: '^(.{1,7}|[^A-Z]+|[^a-z]+|[^0-9]+|[A-Za-z0-9]+)$'}
    unless: *securedOtherwise
    cel: *withDemoSecurity
    message: OPENSEARCH_INITIAL_ADMIN_PASSWORD is too weak, so OpenSearch exits at start
    advice: Use at least 8 characters, with an upper-case letter, a lower-case letter, a digit and a special character.
    source: password
  - name: single-node-with-managers
    when:
      env cluster.initial_*_nodes: {matches: '\w'}
    any:
      env discovery.type: single-node
      config [discovery.type]: single-node
      config discovery.type: single-node
    message: it has both discovery.type single-node and a list of initial nodes, so OpenSearch exits at start
    advice: Set the chart's singleNode to true, and remove discovery.type.
    helm: singleNode
    source: discovery
  - name: heap-above-limit
    sensitive: true
    when: {container resources.limits.memory: set}
    cel: >-
      ${env.get('OPENSEARCH_JAVA_OPTS', '').split(' ').exists(option, option.matches('^-Xms[0-9]+[gGmM]$') &&
      amount(option.substring(4).upperAscii() + 'i') >= amount(string(container.resources.limits.memory)))}
    message: its heap is at least its memory limit of <container resources.limits.memory>, so it is killed while it starts
    advice: Set -Xms and -Xmx in OPENSEARCH_JAVA_OPTS to half of the limit.
    helm: opensearchJavaOpts
    source: heap
