apiVersion: profile.willrun/v1
kind: Operator
name: cluster-autoscaler
summary: Releases that do not fit the cluster's, flags that a release has dropped, and the rights that a new release needs.
sources:
  flags: kubernetes/autoscaler, the flags of each release of cluster-autoscaler from 1.20.0 to 1.36.0
  apis: kubernetes/autoscaler, releases 1.21 to 1.36, utils/kubernetes, simulator/dynamicresources and cloudprovider/aws/examples
  rights: kubernetes/autoscaler issues 7663 and 8678
detect:
  kinds: [Deployment]
  image: cluster-autoscaler

rules:
  - name: kubernetes-too-new
    versions: "<1.25"
    when: {kubernetes: ">=1.25"}
    message: cluster-autoscaler <version> reads policy/v1beta1, which Kubernetes 1.25 has removed, so it does not scale
    advice: Use the release that has the cluster's minor version.
    helm: image.tag
    source: apis
  - name: kubernetes-too-old
    versions: ">=1.35"
    when: {kubernetes: "<1.34"}
    unless: {flag enable-dynamic-resource-allocation: false}
    severity: warning
    message: cluster-autoscaler <version> waits for resource.k8s.io/v1, which Kubernetes serves only from 1.34 on, so it does not scale
    advice: Use the release that has the cluster's minor version.
    helm: image.tag
    source: apis
  - name: dropped-in-33
    versions: ">=1.33"
    any:
      flag parallel-drain: set
      flag max-empty-bulk-delete: set
      flag node-autoprovisioning-enabled: set
      flag max-autoprovisioned-node-group-count: set
      flag gce-expander-ephemeral-storage-support: set
    message: cluster-autoscaler <version> no longer has <setting>, so it exits at start
    advice: Remove it. --max-scale-down-parallelism has taken the place of --max-empty-bulk-delete.
    fix: remove
    source: flags
  - name: placeholder-left
    when: {flag node-group-auto-discovery: "*YOUR CLUSTER NAME*"}
    message: --node-group-auto-discovery still has the example's placeholder, so it finds no node group
    advice: Put the name of the cluster there.
    source: apis
  - name: no-node-groups
    when: {flag cloud-provider: aws, flag stderrthreshold: set, flag nodes: unset, flag node-group-auto-discovery: unset}
    message: it has neither --nodes nor --node-group-auto-discovery, so it has no node group to scale
    advice: Set autoDiscovery.clusterName.
    helm: autoDiscovery.clusterName
    source: flags

rights:
  - name: volume-attachments
    versions: ">=1.33"
    verbs: [list, watch]
    resources: volumeattachments.storage.k8s.io
    effect: it adds no nodes
    source: rights
