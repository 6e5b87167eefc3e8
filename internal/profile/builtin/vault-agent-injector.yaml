apiVersion: profile.willrun/v1
kind: Injector
name: vault-agent-injector
title: Vault's injector
summary: The agent and its init container, in a pod with the annotation vault.hashicorp.com/agent-inject.
sources:
  agent: hashicorp/vault-k8s at fbc5b1f, agent-inject/handler.go, and agent.go, annotations.go and container_sidecar.go in agent-inject/agent
webhooks: [vault.hashicorp.com]
touches:
  - metadata.annotations[vault.hashicorp.com/agent-inject]: [true, t, T, 1]
    metadata.annotations[vault.hashicorp.com/agent-inject-status]: {none: injected}
reads:
  env: [AGENT_INJECT_CPU_*, AGENT_INJECT_MEM_*, AGENT_INJECT_RUN_AS_*, AGENT_INJECT_SET_SECURITY_CONTEXT, AGENT_INJECT_VAULT_IMAGE]
  annotations: [vault.hashicorp.com/agent-limits-*, vault.hashicorp.com/agent-requests-*, vault.hashicorp.com/agent-run-as-*, vault.hashicorp.com/agent-image]
variables:
  # The pod's annotations, by the last part of their keys.
  asks: "${object.metadata.annotations.transformMapEntry(key, value, {key.replace('vault.hashicorp.com/agent-', ''): value})}"
  isOn: ${set(asks.filter(key, asks[key].lowerAscii() in ['true', 't', '1']))}
  isOff: ${set(asks.filter(key, asks[key].lowerAscii() in ['false', 'f', '0']))}
  env: "${settings == null ? {} : settings}"
  amounts:
    requests:
      cpu: ${asks.get('requests-cpu', env.get('AGENT_INJECT_CPU_REQUEST', '250m'))}
      memory: ${asks.get('requests-mem', env.get('AGENT_INJECT_MEM_REQUEST', '64Mi'))}
    limits:
      cpu: ${asks.get('limits-cpu', env.get('AGENT_INJECT_CPU_LIMIT', '500m'))}
      memory: ${asks.get('limits-mem', env.get('AGENT_INJECT_MEM_LIMIT', '128Mi'))}
  sameUser: ${'run-as-same-user' in isOn || !('run-as-same-user' in isOff) && env.get('AGENT_INJECT_RUN_AS_SAME_USER', '') == 'true'}
  user: >-
    ${sameUser ? object.spec.containers[0].securityContext.runAsUser : int(asks.get('run-as-user', env.get('AGENT_INJECT_RUN_AS_USER', '100')))}
  group: ${int(asks.get('run-as-group', env.get('AGENT_INJECT_RUN_AS_GROUP', '1000')))}
  hasContext: >-
    ${'set-security-context' in isOn || 'run-as-user' in asks || 'run-as-group' in asks ||
    !('set-security-context' in isOff) && env.get('AGENT_INJECT_SET_SECURITY_CONTEXT', '') != 'false'}
  context:
    runAsUser: ${user}
    runAsGroup: ${group}
    runAsNonRoot: ${user != 0 && group != 0}
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
  agent:
    name: vault-agent
    image: ${asks.get('image', env.get('AGENT_INJECT_VAULT_IMAGE', 'hashicorp/vault'))}
    resources: ${amounts.transformMap(side, all, all.transformMap(name, amount, amount != '', amount))}
    securityContext: "${hasContext ? context : null}"
    volumeMounts: [{name: vault-secrets, mountPath: /vault/secrets}]
  first: "${'pre-populate' in isOff ? [] : [merge(agent, {'name': 'vault-agent-init'})]}"
unknown: >-
  ${home.metadata.name in ['kube-system', 'kube-public'] ? 'it refuses a pod of this namespace that opts in' :
  !object.spec.get('automountServiceAccountToken', true) && !('service-account-token-volume-name' in asks) ?
  'it refuses a pod that mounts no token of its service account' :
  'json-patch' in asks || 'init-json-patch' in asks ? 'an annotation patches the agent' : ''}
doubt: "${settings == null && !handWritten ? 'its Deployment is not seen, so its settings are taken for the defaults' : ''}"
changes:
  metadata: {annotations: {vault.hashicorp.com/agent-inject-status: injected}}
  spec:
    initContainers: "${'init-first' in isOn ? first + object.spec.get('initContainers', []) : object.spec.get('initContainers', []) + first}"
    containers: "${object.spec.containers + ('pre-populate-only' in isOn ? [] : [agent])}"
    volumes: "${object.spec.get('volumes', []) + [{'name': 'vault-secrets', 'emptyDir': {'medium': 'Memory'}}]}"
source: agent
sidecar:
  container: vault-agent
  helpers: [vault-agent-init]
  refused: Its containers take the pod's seccomp profile, and their user from the annotation vault.hashicorp.com/agent-run-as-user.
  resources: Set them with the annotations vault.hashicorp.com/agent-requests-cpu, agent-requests-mem, agent-limits-cpu and agent-limits-mem.
  stopped: ${'enable-quit' in isOn}
  finish: {annotations: {vault.hashicorp.com/agent-pre-populate-only: "true"}}
  cost: The pod then gets its secrets once, and they are not renewed.
