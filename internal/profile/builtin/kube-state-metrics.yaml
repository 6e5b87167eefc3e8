apiVersion: profile.willrun/v1
kind: Operator
name: kube-state-metrics
summary: Flags and resources that a release of kube-state-metrics has dropped.
sources:
  options: kubernetes/kube-state-metrics, pkg/options/options.go of each release from v1.7.0 to v2.20.0, and pkg/allowdenylist
  resources: kubernetes/kube-state-metrics at v2.2.0, v2.4.0, v2.8.0 and v2.9.0, internal/store/builder.go
detect:
  image: kube-state-metrics

rules:
  - name: dropped-in-2
    versions: ">=2"
    any: {flag collectors: set, flag namespace: set, flag metric-whitelist: set, flag metric-blacklist: set}
    message: kube-state-metrics 2 no longer has <setting>, so it exits at start
    advice: Use --resources, --namespaces, --metric-allowlist and --metric-denylist.
    source: options
  - name: vertical-autoscalers
    versions: ">=2.9"
    when: {flag resources: "*verticalpodautoscalers*"}
    message: kube-state-metrics has had no resource verticalpodautoscalers since 2.9, so it exits at start
    advice: Remove it from the collectors, and describe it in the custom resource state.
    helm: collectors
    source: resources
  - name: both-lists
    when: {flag metric-allowlist: {matches: .}, flag metric-denylist: {matches: .}}
    message: it has both --metric-allowlist and --metric-denylist, so it exits at start
    advice: Keep one of the two.
    source: options
  - name: kubernetes-too-new
    versions: "<2.3"
    when: {kubernetes: ">=1.25"}
    severity: warning
    message: kube-state-metrics <version> reads beta APIs that Kubernetes 1.25 has removed, so it has no metrics of those kinds
    advice: Upgrade kube-state-metrics.
    source: resources
