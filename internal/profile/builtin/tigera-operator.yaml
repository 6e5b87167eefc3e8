apiVersion: profile.willrun/v1
kind: Operator
name: tigera-operator
summary: The CRDs that Calico's operator registers, and what it refuses in an Installation.
sources:
  crds: tigera/operator at v1.38.0, pkg/crds, and the flag manage-crds in manifests/tigera-operator.yaml of projectcalico/calico at v3.30.0
  start: tigera/operator at v1.30.4, main.go and pkg/controller/installation/core_controller.go; projectcalico/calico issue 7978
  validation: tigera/operator at v1.38.0, pkg/controller/installation/validation.go and core_controller.go
  pools: tigera/operator at v1.38.0, pkg/controller/ippool/defaults.go, and issues 1512 and 2916
detect:
  kinds: [Deployment]
  image: operator|mirrored-calico-operator
  when: ${container.image.contains('tigera') || container.image.contains('mirrored-calico-operator')}
files:
  kubeadm: {configMap: kube-system/kubeadm-config, key: ClusterConfiguration}

group: operator.tigera.io
registers:
  - clusterKinds:
      - Installation
      - APIServer
      - GatewayAPI
      - Goldmane
      - ImageSet
      - ManagementClusterConnection
      - TigeraStatus
      - Whisker
      - BGPConfiguration.crd.projectcalico.org
      - BGPFilter.crd.projectcalico.org
      - BGPPeer.crd.projectcalico.org
      - FelixConfiguration.crd.projectcalico.org
      - GlobalNetworkPolicy.crd.projectcalico.org
      - GlobalNetworkSet.crd.projectcalico.org
      - HostEndpoint.crd.projectcalico.org
      - IPPool.crd.projectcalico.org
      - IPReservation.crd.projectcalico.org
      - KubeControllersConfiguration.crd.projectcalico.org
      - Tier.crd.projectcalico.org
    kinds: [NetworkPolicy.crd.projectcalico.org, NetworkSet.crd.projectcalico.org]
    when: {flag manage-crds: true}
    source: crds

rules:
  - name: crds-missing
    when: {api Installation.operator.tigera.io: unset}
    unless: {flag manage-crds: true}
    message: the CRD of Installation is neither in the cluster nor in the input, so the operator exits at start
    advice: Apply the operator's CRDs first. On RKE2 they are in the chart rke2-calico-crd.
    source: start
  - name: not-named-default
    for: Installation
    when: {metadata.name: {not: [default, overlay]}}
    message: the operator reads only the Installation named default, so it installs nothing
    advice: Name it default.
    source: validation
  - name: pool-outside-pod-range
    for: Installation
    when: {spec.calicoNetwork.ipPools.cidr: {outside: <kubeadm networking.podSubnet>}}
    unless: {IPPool.crd.projectcalico.org: set}
    message: an IP pool is outside the cluster's pod range <kubeadm networking.podSubnet>, so the operator does not install Calico
    advice: Set the pool's cidr to that range.
    source: pools
  - name: pod-range-missing
    for: Installation
    when: {kubeadm kind: ClusterConfiguration, kubeadm networking.podSubnet: unset, spec.cni.type: [unset, Calico]}
    unless: {IPPool.crd.projectcalico.org: set}
    message: kubeadm's configuration has no podSubnet, so the operator does not install Calico
    advice: Add networking.podSubnet to ConfigMap kube-system/kubeadm-config, as kubeadm init --pod-network-cidr does.
    source: pools
  - name: encapsulation-needs-bgp
    for: Installation
    versions: "<1.42"
    when:
      spec.calicoNetwork.bgp: Disabled
      spec.calicoNetwork.ipPools.encapsulation: [IPIP, IPIPCrossSubnet, None]
      spec.cni.type: [unset, Calico]
      spec.cni.ipam.type: [unset, Calico]
    message: BGP is off and an IP pool has no VXLAN, so the operator refuses the Installation
    advice: Set the pool's encapsulation to VXLAN, or turn BGP on.
    source: validation
  - name: bgp-needs-calico
    for: Installation
    when: {spec.calicoNetwork.bgp: Enabled, spec.cni.type: {not: Calico}}
    message: BGP is on and the network plugin is <spec.cni.type>, so the operator refuses the Installation
    advice: Set spec.calicoNetwork.bgp to Disabled.
    source: validation
  - name: two-detection-methods
    for: Installation
    when: {count keys spec.calicoNetwork.nodeAddressAutodetectionV4: {above: 1}}
    unless: {spec.calicoNetwork.nodeAddressAutodetectionV4.firstFound: false}
    message: it has more than one way to find a node's address, so the operator refuses the Installation
    advice: Keep one entry in nodeAddressAutodetectionV4.
    source: validation
