given:
  DaemonSet kube-flannel/flannel:
    image: ghcr.io/flannel-io/flannel:v0.27.0
    args: [--ip-masq, --kube-subnet-mgr]
    files: {/etc/kube-flannel/net-conf.json: '{"Network": "10.244.0.0/16"}'}
examples:
  - {rule: range-outside-network, fails: {nodes: [{spec: {podCIDR: 10.224.0.0/24}}]}, passes: {nodes: [{spec: {podCIDR: 10.244.1.0/24}}]}}
  - rule: nodes-without-range
    fails:
      installed ConfigMap kube-system/kubeadm-config: {data: {ClusterConfiguration: "kind: ClusterConfiguration"}}
    passes: {nodes: [{spec: {podCIDR: 10.244.1.0/24}}]}
