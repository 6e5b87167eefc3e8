given:
  DaemonSet kube-system/calico-node:
    image: docker.io/calico/node:v3.30.3
    env: {CALICO_IPV4POOL_IPIP: Always, CALICO_NETWORKING_BACKEND: bird}
    container: {readinessProbe: {exec: {command: [/bin/calico-node, -felix-ready, -bird-ready]}}}
examples:
  - {rule: two-encapsulations, fails: {env: {CALICO_IPV4POOL_VXLAN: Always}}, passes: {env: {CALICO_IPV4POOL_VXLAN: Never}}}
  - {rule: probes-ask-bird, fails: {env: {CALICO_NETWORKING_BACKEND: vxlan}}, passes: {}}
