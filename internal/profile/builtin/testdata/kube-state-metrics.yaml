given:
  Deployment monitoring/kube-state-metrics:
    image: registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.16.0
examples:
  - {rule: dropped-in-2, fails: {args: [--collectors=pods]}, passes: {args: [--resources=pods]}}
  - {rule: vertical-autoscalers, given: {args: ["--resources=pods,verticalpodautoscalers"]}, fails: {}, passes: {tag: v2.8.2}}
  - rule: both-lists
    fails: {args: [--metric-allowlist=kube_pod_info, --metric-denylist=kube_node_info]}
    passes: {args: [--metric-allowlist=kube_pod_info]}
  - {rule: kubernetes-too-new, fails: {tag: v2.2.0}, passes: {}}
