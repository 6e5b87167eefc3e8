given:
  DaemonSet logs/agent: {}
  nodes: [{}, {labels: {eks.amazonaws.com/compute-type: fargate}}]
examples:
  - {rule: no-daemons, fails: {}, passes: {pod: {nodeSelector: {topology.kubernetes.io/zone: zone-1}}}}
