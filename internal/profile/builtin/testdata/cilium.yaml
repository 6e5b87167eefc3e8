given:
  ConfigMap kube-system/cilium-config: {data: {kube-proxy-replacement: "false"}}
  DaemonSet kube-system/cilium: {image: "quay.io/cilium/cilium:v1.18.2"}
  Deployment kube-system/cilium-operator: {image: "quay.io/cilium/operator-generic:v1.18.2"}
examples:
  - {rule: old-replacement-mode, fails: {data: {kube-proxy-replacement: strict}}, passes: {}}
  - rule: api-server-address-missing
    given: {data: {kube-proxy-replacement: "true"}}
    fails: {}
    passes: {DaemonSet kube-system/cilium: {env: {KUBERNETES_SERVICE_HOST: 192.0.2.1}}}
  - rule: api-server-address-missing
    given: {data: {kube-proxy-replacement: "true"}}
    fails: {}
    passes: {installed DaemonSet kube-system/kube-proxy: {image: "registry.k8s.io/kube-proxy:v1.33.4"}}
  - rule: native-routing-range-missing
    given: {data: {routing-mode: native, enable-ipv4-masquerade: "true"}}
    fails: {}
    passes: {data: {ipv4-native-routing-cidr: 10.244.0.0/16}}
  - {rule: direct-routes-in-tunnel, given: {data: {auto-direct-node-routes: "true"}}, fails: {}, passes: {data: {routing-mode: native}}}
  - rule: masquerade-needs-node-ports
    given: {data: {enable-bpf-masquerade: "true"}}
    fails: {}
    passes: {data: {kube-proxy-replacement: "true"}}
  - rule: egress-needs-masquerade
    given: {data: {enable-egress-gateway: "true"}}
    fails: {}
    passes: {data: {enable-bpf-masquerade: "true"}}
  - {rule: needs-replacement, given: {data: {enable-gateway-api: "true"}}, fails: {}, passes: {data: {kube-proxy-replacement: "true"}}}
  - rule: gateway-crds-missing
    given: {data: {enable-gateway-api: "true"}}
    fails: {}
    passes: {apis: [Gateway.gateway.networking.k8s.io]}
  - rule: tls-route-crd-missing
    given: {data: {enable-gateway-api: "true"}, apis: [Gateway.gateway.networking.k8s.io]}
    fails: {Deployment kube-system/cilium-operator: {tag: v1.16.0}}
    passes: {}
  - rule: announcements-off
    given: {CiliumL2AnnouncementPolicy lan: {spec: {loadBalancerIPs: true}}}
    fails: {}
    passes: {ConfigMap kube-system/cilium-config: {data: {enable-l2-announcements: "true"}}}
  - rule: nodes-without-pod-range
    given: {data: {ipam: kubernetes}}
    fails:
      installed ConfigMap kube-system/kubeadm-config: {data: {ClusterConfiguration: "kind: ClusterConfiguration"}}
    passes:
      installed ConfigMap kube-system/kubeadm-config:
        data: {ClusterConfiguration: "{kind: ClusterConfiguration, networking: {podSubnet: 10.244.0.0/16}}"}
  - rule: pool-covers-nodes
    given:
      data: {ipam: cluster-pool, cluster-pool-ipv4-cidr: 10.0.0.0/8}
      nodes: [{status: {addresses: [{type: InternalIP, address: 10.0.1.5}]}}]
    fails: {}
    passes: {data: {cluster-pool-ipv4-cidr: 10.244.0.0/16}}
  - {rule: kernel-too-old, fails: {nodes: [{kernel: 3.10.0-1160.el7.x86_64}]}, passes: {nodes: [{kernel: 4.18.0-553.el8_10.x86_64}]}}
  - {rule: kernel-too-old-for-18, fails: {nodes: [{kernel: 5.4.0-150-generic}]}, passes: {nodes: [{kernel: 5.15.0-91-generic}]}}
  - rule: skips-a-release
    fails: {DaemonSet kube-system/cilium: {from: v1.16.5}}
    passes: {DaemonSet kube-system/cilium: {from: v1.17.5}}
