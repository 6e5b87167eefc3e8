apiVersion: profile.willrun/v1
kind: Operator
name: metallb
summary: Whether a speaker runs on any node that may announce an address, and the pools of each advertisement.
sources:
  pools: metallb/metallb at 08a714341, api/v1beta1/l2advertisement_types.go
  speaker: metallb/metallb at v0.14.0, v0.14.4 and 7938d3f89 (after v0.16.1), speaker/main.go, layer2_controller.go and bgp_controller.go
detect:
  kinds: [DaemonSet]
  image: speaker|metallb-speaker
  repository: metallb
versions: ">=0.13 <0.17"

group: metallb.io
references:
  - name: pool
    from: [L2Advertisement, BGPAdvertisement]
    field: spec.ipAddressPools
    names: IPAddressPool
    effect: no address of it is announced
    severity: warning
    source: pools

rules:
  - name: no-node-announces
    versions: ">=0.14"
    when:
      node metadata.labels[node.kubernetes.io/exclude-from-external-load-balancers]: set
    unless: {flag ignore-exclude-lb: [true, 1]}
    cel: ${reachable.all(n, 'node.kubernetes.io/exclude-from-external-load-balancers' in n.metadata.get('labels', {}))}
    severity: warning
    helm: speaker.ignoreExcludeLB
    message: >-
      its pods run, but none announces an address: every node that they reach has the label node.kubernetes.io/exclude-from-external-load-balancers
    advice: Remove that label from the nodes that should announce. From 0.14.4 on, you can set speaker.ignoreExcludeLB=true instead.
    source: speaker
