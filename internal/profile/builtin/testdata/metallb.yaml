given:
  DaemonSet metallb/speaker: {image: "quay.io/metallb/speaker:v0.15.2"}
examples:
  - rule: no-node-announces
    given:
      nodes: [{labels: {node.kubernetes.io/exclude-from-external-load-balancers: ""}}]
    fails: {}
    passes: {args: [--ignore-exclude-lb]}
  - rule: old-configuration
    given: {ConfigMap metallb/config: {data: {config: "address-pools: []"}}}
    fails: {}
    passes: {IPAddressPool metallb/lan: &lan {spec: {addresses: [192.0.2.10-192.0.2.20]}}}
  - {rule: other-namespace, fails: {IPAddressPool default/lan: *lan}, passes: {IPAddressPool metallb/lan: *lan}}
  - rule: pool-not-advertised
    given: {IPAddressPool metallb/lan: *lan}
    fails: {}
    passes: {L2Advertisement metallb/lan: {spec: {}}}
  - rule: pool-unknown
    given: &withService
      Service shop/web: {spec: {type: LoadBalancer, ports: [{port: 80}]}}
      IPAddressPool metallb/lan: *lan
    fails: {annotations: {metallb.io/address-pool: default}}
    passes: {annotations: {metallb.io/address-pool: lan}}
  - rule: address-outside-pools
    given: *withService
    fails: {spec: {loadBalancerIP: 192.0.2.21}}
    passes: {spec: {loadBalancerIP: 192.0.2.20}}
  - rule: address-twice
    given: *withService
    fails: {annotations: {metallb.io/loadBalancerIPs: 192.0.2.10}, spec: {loadBalancerIP: 192.0.2.10}}
    passes: {annotations: {metallb.io/loadBalancerIPs: 192.0.2.10}}
  - rule: strict-arp-off
    given: {L2Advertisement metallb/lan: {spec: {}}}
    fails: {installed ConfigMap kube-system/kube-proxy: {data: {config.conf: "{mode: ipvs, ipvs: {strictARP: false}}"}}}
    passes: {installed ConfigMap kube-system/kube-proxy: {data: {config.conf: "{mode: ipvs, ipvs: {strictARP: true}}"}}}
