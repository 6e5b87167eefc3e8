apiVersion: profile.willrun/v1
kind: Operator
name: flannel
summary: A pod range that the nodes lack, or that lies outside Flannel's network.
sources:
  ranges: flannel-io/flannel issues 1558, 1607 and 1983
detect:
  kinds: [DaemonSet]
  image: flannel|mirrored-flannelcni-flannel
files:
  network: {flag: net-config-path, path: /etc/kube-flannel/net-conf.json}
  kubeadm: {configMap: kube-system/kubeadm-config, key: ClusterConfiguration}

rules:
  - name: range-outside-network
    when:
      flag kube-subnet-mgr: true
      node spec.podCIDR: {matches: '^\d+\.', outside: <network Network>}
    message: the nodes' pod ranges lie outside its network <network Network>, so it exits at start
    advice: Set Network in net-conf.json to the cluster's pod range.
    helm: podCidr
    source: ranges
  - name: nodes-without-range
    when:
      flag kube-subnet-mgr: true
      node spec.podCIDR: unset
    any:
      kubeadm kind: ClusterConfiguration
      Node spec.podCIDR: set
    unless: {kubeadm networking.podSubnet: set}
    message: the nodes have no podCIDR, so it exits at start
    advice: Have the controller manager allocate them, as kubeadm init --pod-network-cidr does.
    source: ranges
