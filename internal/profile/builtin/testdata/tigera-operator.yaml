given:
  Installation default: {spec: {calicoNetwork: {ipPools: [{cidr: 192.168.0.0/16, encapsulation: VXLAN}]}}}
  Deployment tigera-operator/tigera-operator: {image: "quay.io/tigera/operator:v1.38.0"}
examples:
  - {rule: not-named-default, fails: {Installation calico: {spec: {}}}, passes: {}}
  - rule: pool-outside-pod-range
    given:
      installed ConfigMap kube-system/kubeadm-config: {data: {ClusterConfiguration: "networking: {podSubnet: 10.244.0.0/16}"}}
    fails: {}
    passes: {Installation default: {spec: {calicoNetwork: {ipPools: [{cidr: 10.244.0.0/17}]}}}}
  - rule: pod-range-missing
    fails:
      installed ConfigMap kube-system/kubeadm-config: {data: {ClusterConfiguration: "kind: ClusterConfiguration"}}
    passes: {}
  - rule: encapsulation-needs-bgp
    given: {spec: {calicoNetwork: {bgp: Disabled}}}
    fails: {spec: {calicoNetwork: {ipPools: [{cidr: 192.168.0.0/16, encapsulation: IPIP}]}}}
    passes: {}
  - {rule: bgp-needs-calico, given: {spec: {calicoNetwork: {bgp: Enabled}}}, fails: {spec: {cni: {type: AmazonVPC}}}, passes: {}}
  - rule: two-detection-methods
    given: {spec: {calicoNetwork: {nodeAddressAutodetectionV4: {interface: eth0}}}}
    fails: {spec: {calicoNetwork: {nodeAddressAutodetectionV4: {firstFound: true}}}}
    passes: {}
  - rule: crds-missing
    given:
      Deployment tigera-operator/tigera-operator: {image: "rancher/mirrored-calico-operator:v1.30.4"}
      Installation default: null
    fails: {}
    passes: {args: [-manage-crds=true]}
