apiVersion: profile.willrun/v1
kind: Operator
name: vault
summary: Storage and TLS settings with which the server never starts, and pods that its injector refuses.
sources:
  chart: hashicorp/vault-helm at aa1c92e (after v0.34.1), values.yaml and templates/_helpers.tpl; its issue 280
  server: hashicorp/vault, command/server.go; for disable_mlock, the server's message as users of 1.20 quote it
  injector: hashicorp/vault-k8s at fbc5b1f (after v1.7.6), agent-inject/handler.go and agent-inject/agent/agent.go
reads: {flags: [server]}
detect:
  kinds: [StatefulSet, Deployment]
  image: vault|vault-enterprise
  # An agent beside an application has the same image. A snapshot hides the chart's script, so there the container's name tells.
  when: >-
    ${(container.get('command', []) + container.get('args', [])).exists(word,
    word == 'server' || word.contains('vault server') || container.name == 'vault' && word.startsWith('willrun-redacted'))}
components:
  injector:
    kinds: [Deployment]
    image: vault-k8s
files:
  # The chart's script copies the file, so the flag -config does not lead to it.
  config: {path: /vault/config/*.hcl, format: text}

rules:
  - name: consul-missing
    when:
      config: {matches: '(?m)^\s*storage\s+"consul"[^}]*address\s*=\s*"HOST_IP:'}
      image consul(-enterprise)?: unset
    severity: warning
    helm: server.ha.raft.enabled
    message: it stores its data in a Consul agent on its node, and no Consul runs in the cluster, so it never starts to listen
    advice: Set server.ha.raft.enabled to true, or install Consul with its clients first.
    source: chart
  - name: raft-needs-address
    when:
      config: {matches: '(?m)^\s*storage\s+"raft"', notMatches: 'cluster_addr\s*='}
      env VAULT_CLUSTER_ADDR: empty
      count config: 1
      env VAULT_LOCAL_CONFIG: unset
    message: it uses raft storage and has no cluster address, so it exits at start
    advice: Set the variable VAULT_CLUSTER_ADDR, or cluster_addr at the top of the configuration.
    source: server
  - name: raft-needs-mlock-choice
    versions: ">=1.20"
    when:
      config: {matches: '(?m)^\s*storage\s+"raft"', notMatches: 'disable_mlock'}
      count config: 1
      env VAULT_LOCAL_CONFIG: unset
    message: it uses raft storage and does not set disable_mlock, so Vault <version> exits at start
    advice: Add disable_mlock = true to the configuration.
    source: server
  - name: probe-without-tls
    when:
      config: {matches: '(?m)^\s*tls_cert_file\s*=', notMatches: '(?m)^\s*tls_disable\s*=\s*"?(1|true)'}
      env VAULT_ADDR: http://127.0.0.1:8200
      container readinessProbe.exec: set
    helm: global.tlsDisable
    message: its listener speaks TLS and its readiness probe plain HTTP, so it never becomes ready
    advice: Set global.tlsDisable to false.
    source: chart
  - name: listener-without-tls
    when:
      config: {matches: '(?m)^\s*tls_disable\s*=\s*"?(1|true)', notMatches: '(?m)^\s*tls_cert_file\s*='}
      env VAULT_ADDR: https://127.0.0.1:8200
      container readinessProbe.exec: set
    helm: global.tlsDisable
    message: its readiness probe speaks TLS and its listener has tls_disable, so it never becomes ready
    advice: Give the listener tls_cert_file and tls_key_file in the place of tls_disable, or set global.tlsDisable to true.
    source: chart
  - name: role-missing
    component: injector
    for: Pod
    when:
      metadata.annotations[vault.hashicorp.com/agent-inject]: true
      metadata.annotations[vault.hashicorp.com/role]: empty
      metadata.annotations[vault.hashicorp.com/auth-type]: [unset, kubernetes]
    unless:
      metadata.annotations[vault.hashicorp.com/agent-configmap]: set
      metadata.annotations[vault.hashicorp.com/auth-config-role]: set
    message: it asks for Vault's agent and names no role, so the injector refuses its pods
    advice: Add the annotation vault.hashicorp.com/role to the pod template.
    source: injector
  - name: token-missing
    component: injector
    for: Pod
    when:
      metadata.annotations[vault.hashicorp.com/agent-inject]: true
      spec.automountServiceAccountToken: false
    unless:
      metadata.annotations[vault.hashicorp.com/agent-service-account-token-volume-name]: set
      spec.containers.volumeMounts.mountPath: "*serviceaccount*"
    message: it asks for Vault's agent and mounts no service account token, so the injector refuses its pods
    advice: Set automountServiceAccountToken to true.
    source: injector
  - name: annotation-misplaced
    component: injector
    for: [Deployment.apps, StatefulSet.apps, DaemonSet.apps]
    when:
      metadata.annotations[vault.hashicorp.com/agent-inject]: true
      spec.template.metadata.annotations[vault.hashicorp.com/agent-inject]: unset
    severity: warning
    message: Vault's annotations are on the workload and not on its pods, so no agent is injected
    advice: Move them to spec.template.metadata.annotations.
    source: injector
