# A sample of version 1 of the format, with every field. It must load and mean the same for ever: do not edit it.
apiVersion: profile.willrun/v1
kind: Operator
name: backup
summary: A Job for each node, and a server for each Vault.
sources: {code: "example/backup v1.4.0, jobs.go"}
reads: {kinds: [Vault.example.com], env: [BACKUP_*], configMaps: [backup]}
detect:
  kinds: [Deployment]
  image: backup(-operator)?
  when: ${flags.get('mode', '') != 'webhook'}
  version: ${env.get('BACKUP_VERSION', '')}
versions: ">=1.2 <2"
readOnce: [{configMap: backup, source: code}]
variables:
  config: ${cluster.data('ConfigMap', ns, 'backup')}
settings:
  tolerations: {text: "${config.get('tolerations', '')}", as: tolerations, written: tolerations in ConfigMap backup, value: agent.tolerations, source: code}
workloads:
  - source: code
    perNode: {when: "${node.metadata.name != 'skipped'}", pin: nodeName}
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: agent, namespace: "${ns}"}
      spec:
        tolerations: ${tolerations}
        containers: [{name: agent, image: "agent:${version}", args: ["$${literal}"]}]
    fields: [{field: tolerations, value: agent.tolerations, syntax: a list}]
  - source: code
    forEach: ${cluster.list('Vault.example.com', '')}
    variables: {name: "${item.metadata.name}"}
    when: ${name != 'off'}
    owner: ${item}
    doubt: "${name == 'later' ? 'it is made on demand' : ''}"
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: "vault-${name}", namespace: "${ns}"}
      spec:
        nodeSelector: ${item.spec.?nodeSelector}
        containers: [{name: vault, image: "vault:1"}]
    fields: [{field: nodeSelector, from: spec.nodeSelector}]
checks:
  - name: skipped
    source: code
    only: why
    code: addon-coverage
    stopsOutcome: true
    forEach: ${nodes}
    when: ${item.metadata.name == 'skipped'}
    severity: error
    message: it skips ${item.metadata.name}
    advice: Rename it.
    field: spec.template
    value: agent.skip
    nodes: ["${item.metadata.name}"]
usesPages: true
outcome:
  source: code
  description: a backup of every node
  when: true
  unknown: ""
  forEach: ${nodes}
  done: ${'backed-up' in item.metadata.get('labels', {})}
  missing: nodes have no backup
  workload: agent
  advice: Wait.
