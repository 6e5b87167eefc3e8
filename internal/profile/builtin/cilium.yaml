apiVersion: profile.willrun/v1
kind: Operator
name: cilium
summary: The CRDs that its operator registers, settings with which the agent exits, and features that need another.
sources:
  crds: cilium/cilium at v1.18.2 and v1.19.6, pkg/k8s/synced/crd.go and pkg/k8s/apis
  validation: cilium/cilium at v1.15.0, v1.16.0, v1.18.2 and v1.19.6, pkg/option/config.go, daemon/cmd and pkg/egressgateway/manager.go
  gateway: cilium/cilium at v1.16.0, v1.18.2 and v1.19.6, operator/pkg/gateway-api and operator/pkg/ingress
  manual: cilium/cilium at v1.18.2, Documentation/operations and Documentation/network, and cilium/cilium-cli issue 865
detect:
  kinds: [DaemonSet]
  image: cilium|mirrored-cilium-cilium
components:
  operator:
    kinds: [Deployment]
    image: operator|operator-generic|operator-aws|operator-azure|operator-alibabacloud|mirrored-cilium-operator-generic
    repository: cilium
files:
  kubeadm: {configMap: kube-system/kubeadm-config, key: ClusterConfiguration}

group: cilium.io
registers:
  - component: operator
    kinds: [CiliumNetworkPolicy, CiliumEndpoint, CiliumNodeConfig, CiliumGatewayClassConfig]
    clusterKinds:
      - CiliumClusterwideNetworkPolicy
      - CiliumCIDRGroup
      - CiliumIdentity
      - CiliumNode
      - CiliumPodIPPool
      - CiliumLoadBalancerIPPool
      - CiliumL2AnnouncementPolicy
    unless: &skipped {flag skip-crd-creation: true, ConfigMap/cilium-config skip-crd-creation: true}
    source: crds
  - component: operator
    clusterKinds: [CiliumBGP*]
    when: {ConfigMap/cilium-config enable-bgp-control-plane: true}
    unless: *skipped
    source: crds
  - component: operator
    clusterKinds: [CiliumEgressGatewayPolicy]
    any: {ConfigMap/cilium-config enable-egress-gateway: true, ConfigMap/cilium-config enable-ipv4-egress-gateway: true}
    unless: *skipped
    source: crds
  - component: operator
    kinds: [CiliumLocalRedirectPolicy]
    when: {ConfigMap/cilium-config enable-local-redirect-policy: true}
    unless: *skipped
    source: crds
  - component: operator
    kinds: [CiliumEnvoyConfig]
    clusterKinds: [CiliumClusterwideEnvoyConfig]
    when: {ConfigMap/cilium-config enable-envoy-config: true}
    unless: *skipped
    source: crds

rules:
  - name: old-replacement-mode
    versions: ">=1.16"
    when: {ConfigMap/cilium-config kube-proxy-replacement: [strict, partial, probe, disabled]}
    message: kube-proxy-replacement has taken only true and false since 1.16, so the agent exits at start
    advice: Use true for strict, and false for the others.
    helm: kubeProxyReplacement
    source: validation
  - name: api-server-address-missing
    when:
      ConfigMap/cilium-config kube-proxy-replacement: [true, strict]
      container env.name: {none: KUBERNETES_SERVICE_HOST}
      image kube-proxy.*|hardened-kubernetes|hyperkube.*: unset
    unless:
      platform: [k3s, microk8s]
      ConfigMap/cilium-config k8s-api-server*: set
      DaemonSet.apps/<metadata.name> status.numberReady: {above: 0}
    severity: warning
    message: no kube-proxy runs and it is not told the API server's own address, so it cannot reach the API server and never starts
    advice: Set k8sServiceHost and k8sServicePort.
    helm: k8sServiceHost
    source: manual
  - name: native-routing-range-missing
    when:
      ConfigMap/cilium-config routing-mode: native
      ConfigMap/cilium-config enable-ipv4-masquerade: true
      ConfigMap/cilium-config ipv4-native-routing-cidr: empty
    unless:
      ConfigMap/cilium-config ipam: [eni, alibabacloud]
      ConfigMap/cilium-config enable-ipv4: false
      ConfigMap/cilium-config enable-ip-masq-agent: true
    message: it routes natively and masquerades, and has no ipv4-native-routing-cidr, so the agent exits at start
    advice: Set ipv4NativeRoutingCIDR to the range that the network routes without masquerading.
    helm: ipv4NativeRoutingCIDR
    source: validation
  - name: direct-routes-in-tunnel
    versions: ">=1.15"
    when: {ConfigMap/cilium-config auto-direct-node-routes: true, ConfigMap/cilium-config routing-mode: [unset, tunnel]}
    message: auto-direct-node-routes cannot be used with a tunnel, so the agent exits at start
    advice: Set routingMode to native, or autoDirectNodeRoutes to false.
    helm: autoDirectNodeRoutes
    source: validation
  - name: masquerade-needs-node-ports
    versions: ">=1.15 <1.19"
    when: {ConfigMap/cilium-config enable-bpf-masquerade: true, ConfigMap/cilium-config kube-proxy-replacement: false}
    unless: {ConfigMap/cilium-config enable-node-port: true, ConfigMap/cilium-config enable-ipv4-masquerade: false}
    message: BPF masquerading needs Cilium's own node ports, so the agent exits at start
    advice: Set kubeProxyReplacement or nodePort.enabled to true.
    helm: bpf.masquerade
    source: validation
  - name: egress-needs-masquerade
    when: {ConfigMap/cilium-config enable-*egress-gateway: true, ConfigMap/cilium-config enable-bpf-masquerade: {none: true}}
    message: the egress gateway needs BPF masquerading, so the agent exits at start
    advice: Set bpf.masquerade and kubeProxyReplacement to true.
    helm: bpf.masquerade
    source: validation
  - name: needs-replacement
    component: operator
    versions: ">=1.16"
    when: {ConfigMap/cilium-config kube-proxy-replacement: false}
    any:
      ConfigMap/cilium-config enable-gateway-api: true
      ConfigMap/cilium-config enable-ingress-controller: true
      ConfigMap/cilium-config enable-l2-announcements: true
    unless: {ConfigMap/cilium-config enable-node-port: true}
    message: <setting> works only where Cilium replaces kube-proxy, so it does nothing
    advice: Set kubeProxyReplacement to true.
    helm: kubeProxyReplacement
    source: gateway
  - name: gateway-crds-missing
    component: operator
    when: {ConfigMap/cilium-config enable-gateway-api: true, api Gateway.gateway.networking.k8s.io: unset}
    message: the Gateway API is on and the cluster lacks its CRDs, so the operator starts without its Gateway controller
    advice: Apply the CRDs of the Gateway API first. The operator looks for them only when it starts.
    helm: gatewayAPI.enabled
    source: gateway
  - name: tls-route-crd-missing
    component: operator
    versions: ">=1.15 <1.17"
    when:
      ConfigMap/cilium-config enable-gateway-api: true
      api Gateway.gateway.networking.k8s.io: set
      api TLSRoute.gateway.networking.k8s.io: unset
    message: Cilium <version> also needs the experimental CRD TLSRoute, so the operator starts without its Gateway controller
    advice: Apply that CRD first.
    source: gateway
  - name: announcements-off
    for: CiliumL2AnnouncementPolicy
    with:
      settings: {objects: ConfigMap/kube-system/cilium-config, where: {data.enable-l2-announcements: {none: true}}}
    when: {settings: set}
    message: Cilium has L2 announcements off, so no node announces the addresses
    advice: Set l2announcements.enabled to true in Cilium's chart.
    source: manual
  - name: nodes-without-pod-range
    when:
      ConfigMap/cilium-config ipam: kubernetes
      node spec.podCIDR: unset
      kubeadm kind: ClusterConfiguration
      kubeadm networking.podSubnet: unset
    message: it takes pod addresses from each node's podCIDR, and kubeadm gives the nodes none, so the agent waits for ever
    advice: Set ipam.mode to cluster-pool.
    helm: ipam.mode
    source: validation
  - name: pool-covers-nodes
    when:
      ConfigMap/cilium-config ipam: cluster-pool
      ConfigMap/cilium-config cluster-pool-ipv4-cidr: 10.0.0.0/8
      node status.addresses[type=InternalIP].address: {matches: '^10\.0\.[0-3]\.'}
    unless:
      DaemonSet.apps/<metadata.name> status.numberReady: {above: 0}
    severity: warning
    message: its first pods get addresses from 10.0.0.0 on, where the nodes are too, so the nodes lose their connections to each other
    advice: Set ipam.operator.clusterPoolIPv4PodCIDRList to a range that nothing else uses.
    helm: ipam.operator.clusterPoolIPv4PodCIDRList
    source: manual
  - name: kernel-too-old
    versions: ">=1.15"
    when: {node kernel: "<4.18"}
    message: Cilium <version> does not run on a kernel as old as that of these nodes
    advice: Upgrade the nodes to Linux 5.10 or later.
    source: manual
  - name: kernel-too-old-for-18
    versions: ">=1.18"
    when: {node kernel: ">=4.19 <5.10"}
    severity: warning
    message: Cilium <version> needs Linux 5.10, and these nodes have an older kernel
    advice: Upgrade the nodes first, or stay with Cilium 1.17.
    source: manual
  - name: skips-a-release
    when: {minors: {above: 1}}
    severity: warning
    message: it goes from <installed version> to <version>, and Cilium supports only one minor release at a time
    advice: Upgrade through each minor release.
    source: manual
