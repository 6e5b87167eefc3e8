given:
  DaemonSet metallb/speaker: {image: "quay.io/metallb/speaker:v0.15.2"}
examples:
  - rule: no-node-announces
    given:
      nodes: [{labels: {node.kubernetes.io/exclude-from-external-load-balancers: ""}}]
    fails: {}
    passes: {args: [--ignore-exclude-lb]}
