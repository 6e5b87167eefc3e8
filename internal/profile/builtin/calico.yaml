apiVersion: profile.willrun/v1
kind: Operator
name: calico
summary: Settings of calico-node, as its plain manifest installs it, with which it exits or never becomes ready.
sources:
  pools: projectcalico/calico at v3.30.0, node/pkg/lifecycle/startup/startup.go and libcalico-go/lib/validator/v3/validator.go
  manifests: projectcalico/calico at v3.30.0, manifests/calico.yaml and manifests/calico-vxlan.yaml
detect:
  kinds: [DaemonSet]
  image: node
  repository: calico

rules:
  - name: two-encapsulations
    when: {env CALICO_IPV4POOL_IPIP: [Always, CrossSubnet], env CALICO_IPV4POOL_VXLAN: [Always, CrossSubnet]}
    unless: {IPPool.crd.projectcalico.org: set, env NO_DEFAULT_POOLS: true}
    message: its first IP pool would have both IPIP and VXLAN, which Calico refuses, so it exits at start
    advice: Set one of CALICO_IPV4POOL_IPIP and CALICO_IPV4POOL_VXLAN to Never.
    source: pools
  - name: probes-ask-bird
    when: {env CALICO_NETWORKING_BACKEND: [vxlan, none]}
    any: {container readinessProbe.exec.command: -bird-ready, container livenessProbe.exec.command: -bird-live}
    message: its backend is <env CALICO_NETWORKING_BACKEND>, which runs no BIRD, and its probes ask BIRD, so they always fail
    advice: Remove -bird-ready and -bird-live from the probes.
    source: manifests
