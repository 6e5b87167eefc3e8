given:
  Deployment shop/web: {pod: {priorityClassName: system-cluster-critical}}
  nodes: [{labels: {cloud.google.com/gke-nodepool: main}}]
examples:
  - rule: critical-pods-need-quota
    fails: {}
    passes:
      ResourceQuota shop/critical:
        spec:
          hard: {pods: 10}
          scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}]}
