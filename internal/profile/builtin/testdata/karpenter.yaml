given:
  Deployment kube-system/karpenter:
    image: public.ecr.aws/karpenter/controller:1.6.3
    env: {CLUSTER_NAME: shop}
examples:
  - {rule: cluster-name-missing, fails: {env: {CLUSTER_NAME: ""}}, passes: {}}
  - rule: cpu-request-missing
    given: {tag: 1.7.0, env: {CPU_REQUESTS: "0"}}
    fails: {}
    passes: {container: {resources: {requests: {cpu: "1"}}}}
  - rule: crds-too-old
    fails: {installed NodePool general: {apiVersion: karpenter.sh/v1beta1}}
    passes: {installed NodePool general: {apiVersion: karpenter.sh/v1}}
  - {rule: skips-migration, fails: {from: 0.37.0}, passes: {from: 1.0.8}}
  - rule: old-kinds
    given: {Provisioner general: {spec: {}}}
    fails: {}
    passes: {Deployment kube-system/karpenter: {tag: v0.32.1}}
  - rule: amazon-linux-2
    given: {EC2NodeClass.karpenter.k8s.aws general: {spec: {amiSelectorTerms: [{alias: al2@latest}]}}}
    fails: {kubernetes: "1.33"}
    passes: {kubernetes: "1.32"}
  - rule: waits-for-dns
    given:
      Deployment kube-system/karpenter: {}
      installed Deployment kube-system/coredns: {image: "registry.k8s.io/coredns/coredns:v1.12.0", status: {unavailableReplicas: 2}}
    fails: {}
    passes: {pod: {dnsPolicy: Default}}
  - rule: node-class
    given:
      NodePool general: {spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: general}}}}}
    fails: {EC2NodeClass.karpenter.k8s.aws default: {spec: {}}}
    passes: {EC2NodeClass.karpenter.k8s.aws general: {spec: {}}}
