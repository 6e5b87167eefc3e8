apiVersion: profile.willrun/v1
kind: Operator
name: karpenter
summary: Settings and CRDs without which Karpenter exits, resources that it no longer reads, and the node class of each pool.
sources:
  options: aws/karpenter-provider-aws at 1d927085d, pkg/operator/options, and issue 5340, and kubernetes-sigs/karpenter issue 2509
  upgrades: aws/karpenter-provider-aws at 1d927085d, website/content/en/preview/upgrading/upgrade-guide.md, and Panfactum/stack issue 210
  images: aws/karpenter-provider-aws at 1d927085d, pkg/providers/amifamily
  dns: aws/karpenter-provider-aws at 1d927085d, website/content/en/preview/troubleshooting.md
detect:
  kinds: [Deployment]
  image: controller
  repository: karpenter/

group: karpenter.sh
references:
  - name: node-class
    from: NodePool
    field: spec.template.spec.nodeClassRef
    names: EC2NodeClass.karpenter.k8s.aws
    when: {spec.template.spec.nodeClassRef.kind: EC2NodeClass}
    effect: the pool adds no node
    source: upgrades

rules:
  - name: cluster-name-missing
    versions: ">=0.33"
    when: {env CLUSTER_NAME: empty, flag cluster-name: unset, container env.name: [CLUSTER_NAME, KARPENTER_SERVICE]}
    message: CLUSTER_NAME is not set, so Karpenter exits at start
    advice: Set settings.clusterName. Before 0.33, that was settings.aws.clusterName.
    helm: settings.clusterName
    source: options
  - name: cpu-request-missing
    versions: "=1.7.0"
    when: {container env.name: CPU_REQUESTS, container resources.requests.cpu: unset, container resources.limits.cpu: unset}
    message: Karpenter 1.7.0 exits at start when its container requests no CPU
    advice: Set controller.resources.requests.cpu, or use a later release.
    helm: controller.resources.requests.cpu
    source: options
  - name: crds-too-old
    versions: ">=1"
    when: {api NodePool: set, api karpenter.sh/v1/NodePool: unset}
    message: the cluster's CRDs do not serve karpenter.sh/v1, so Karpenter exits at start
    advice: Upgrade the CRDs first, with the chart karpenter-crd. Helm does not upgrade those of the main chart.
    source: upgrades
  - name: skips-migration
    when: {installed version: "<1", version: ">=1.1"}
    message: Karpenter <version> cannot convert the resources of <installed version>
    advice: Upgrade to 1.0 first, and follow its migration guide.
    source: upgrades
  - name: old-kinds
    for: [Provisioner, AWSNodeTemplate.karpenter.k8s.aws]
    when: {addon karpenter: ">=0.33"}
    message: Karpenter has not read this kind since 0.33, so it adds no node
    advice: Convert it to a NodePool or an EC2NodeClass.
    source: upgrades
  - name: amazon-linux-2
    for: EC2NodeClass.karpenter.k8s.aws
    when: {spec.amiSelectorTerms.alias: al2@*, kubernetes: ">=1.33"}
    message: EKS has no image of Amazon Linux 2 for Kubernetes 1.33 and later, so the class never becomes ready
    advice: Use an alias of al2023 or bottlerocket.
    source: images
  - name: waits-for-dns
    when:
      pod dnsPolicy: [unset, ClusterFirst]
      Deployment.apps/kube-system/coredns status.unavailableReplicas: {above: 0}
      Deployment.apps/kube-system/coredns status.availableReplicas: [unset, 0]
    severity: warning
    message: it needs the cluster's DNS to reach AWS, and no pod of CoreDNS runs, so it cannot add the nodes that CoreDNS waits for
    advice: Set dnsPolicy to Default.
    helm: dnsPolicy
    fix: {pod dnsPolicy: Default}
    source: dns
