# Frozen: a file of format 1 with every key. Every later willrun reads it.
version: 1
clusters:
  - name: prod-eu
    snapshot: snapshots/prod-eu.yaml.gz
    context: arn:aws:eks:eu-west-1:1:cluster/prod
    argocd: {name: production, server: "https://prod.example", labels: {tier: edge}}
    kubeVersion: "1.34"
    platforms: [talos]
    assume: [what-if]
  - {name: lab, context: lab}
inputs:
  - path: agent
    clusters: [prod-*]
    namespace: monitoring
    release: agent
    repo: https://charts.example
    version: "^2.0"
    values: [values.yaml]
    set: [replicas=2]
    createNamespace: true
    skipCRDs: true
    noHooks: true
    dependencyUpdate: true
sources: [{url: "https://charts.example", path: charts}]
profiles: [profiles]
policyLibraries: [azure]
ignore:
  - code: nodes-missed
    object: {kind: DaemonSet, namespace: monitoring, name: agent}
    message: gpu
    clusters: [lab]
    commands: [check, why]
    reason: It has no work on GPU nodes.
    expires: 2027-03-31
  - {gap: "webhook *", reason: They only audit.}
trustedWebhooks: [{name: "*.cert-manager.io", clusters: [prod-eu], reason: It sees only certificates.}]
everyNode: [{namespace: logging, name: "fluent-*", nodes: kubernetes.io/os=linux, clusters: [prod-eu]}]
nodePools:
  - name: gpu
    clusters: [prod-eu]
    labels: {pool: gpu}
    requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [a, b]}]
    taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]
    allocatable: {cpu: 7.5, memory: 30Gi, nvidia.com/gpu: 1}
    maxNodes: 4
apiServer:
  - serviceNodePortRange: 20000-22767
    enableAdmissionPlugins: [PodNodeSelector, AlwaysPullImages]
  - clusters: [prod-eu]
    disableAdmissionPlugins: [DefaultStorageClass]
    podSecurity:
      defaults: {enforce: baseline, enforce-version: v1.30, warn: restricted, warn-version: latest, audit: restricted, audit-version: latest}
      exemptions: {namespaces: [kube-system], runtimeClasses: [kata]}
