apiVersion: profile.willrun/v1
kind: Operator
name: metallb
summary: Addresses that no pool has or no node announces, and settings that MetalLB does not read.
sources:
  pools: metallb/metallb at 08a714341, api/v1beta1/l2advertisement_types.go
  speaker: metallb/metallb at v0.14.0, v0.14.4 and 7938d3f89 (after v0.16.1), speaker/main.go, layer2_controller.go and bgp_controller.go
  allocation: metallb/metallb at v0.16.1, controller/service.go and internal/allocator/allocator.go
  configuration: metallb/metallb at v0.16.1, website/content/configuration/_index.md
  installation: metallb/metallb at v0.16.1, website/content/installation/_index.md
  reports: metallb/metallb issues 1154, 1561 and 2328
detect:
  kinds: [DaemonSet]
  image: speaker|metallb-speaker
  repository: metallb
versions: ">=0.13 <0.17"
files:
  proxy: {configMap: kube-system/kube-proxy, key: config.conf}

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
  - name: old-configuration
    versions: ">=0.13"
    when: {ConfigMap/config config: set, IPAddressPool: unset}
    message: MetalLB has not read ConfigMap config since 0.13, and there is no IPAddressPool, so no Service gets an address
    advice: Write the addresses as an IPAddressPool with an L2Advertisement or a BGPAdvertisement.
    source: reports
  - name: other-namespace
    for: [IPAddressPool, L2Advertisement, BGPAdvertisement, BGPPeer]
    when: {metadata.namespace: {not: <home>}}
    message: MetalLB reads only its own namespace <home>, so it has no effect
    advice: Put it in namespace <home>.
    source: configuration
  - name: pool-not-advertised
    for: IPAddressPool
    when: {addon metallb: set, L2Advertisement: unset, BGPAdvertisement: unset}
    severity: warning
    message: there is no L2Advertisement and no BGPAdvertisement, so Services get its addresses and nothing announces them
    advice: Add an L2Advertisement in the same namespace.
    source: reports
  - name: pool-unknown
    for: Service
    when: {spec.type: LoadBalancer}
    any:
      metadata.annotations[metallb.io/address-pool]: {not: <IPAddressPool metadata.name>}
      metadata.annotations[metallb.universe.tf/address-pool]: {not: <IPAddressPool metadata.name>}
    message: <setting> names no IPAddressPool, so it gets no address
    advice: Name one of the pools, or remove the annotation.
    source: allocation
  - name: address-outside-pools
    for: Service
    when: {spec.type: LoadBalancer, spec.loadBalancerClass: unset}
    any:
      spec.loadBalancerIP: {outside: <IPAddressPool spec.addresses>}
      metadata.annotations[metallb.io/loadBalancerIPs]: {outside: <IPAddressPool spec.addresses>}
      metadata.annotations[metallb.universe.tf/loadBalancerIPs]: {outside: <IPAddressPool spec.addresses>}
    unless: {flag lb-class: set, status.loadBalancer.ingress: set}
    message: the address in <setting> is in no IPAddressPool, so it gets none
    advice: Ask for an address of a pool, or add this one to a pool.
    source: allocation
  - name: address-twice
    for: Service
    when:
      spec.type: LoadBalancer
      spec.loadBalancerIP: {matches: .}
      metadata.annotations[metallb.*/loadBalancerIPs]: {matches: .}
    message: it has both spec.loadBalancerIP and MetalLB's annotation loadBalancerIPs, so it gets no address
    advice: Remove spec.loadBalancerIP.
    fix: {spec.loadBalancerIP: unset}
    source: allocation
  - name: strict-arp-off
    when:
      L2Advertisement: set
      proxy mode: ipvs
      proxy ipvs.strictARP: {none: true}
    severity: warning
    message: kube-proxy runs in IPVS mode without strictARP, so every node answers for the addresses that MetalLB announces
    advice: Set ipvs.strictARP to true in ConfigMap kube-system/kube-proxy.
    source: installation
