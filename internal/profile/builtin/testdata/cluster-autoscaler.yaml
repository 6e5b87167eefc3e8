given:
  Deployment kube-system/cluster-autoscaler:
    image: registry.k8s.io/autoscaling/cluster-autoscaler:v1.33.0
  kubernetes: "1.33"
examples:
  - {rule: kubernetes-too-new, fails: {tag: v1.23.0}, passes: {}}
  - {rule: kubernetes-too-old, fails: {tag: v1.35.0}, passes: {tag: v1.35.0, kubernetes: "1.35"}}
  - {rule: dropped-in-33, given: {args: [--max-empty-bulk-delete=10]}, fails: {}, passes: {tag: v1.32.0}}
  - rule: placeholder-left
    fails: {args: ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/<YOUR CLUSTER NAME>"]}
    passes: {args: ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/shop"]}
  - rule: no-node-groups
    fails: {args: [--cloud-provider=aws, --stderrthreshold=info]}
    passes: {args: [--cloud-provider=aws, --stderrthreshold=info, "--nodes=1:3:workers"]}
  - rule: volume-attachments
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: kube-system}]
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [list, watch]}]}
    passes: {rules: [{apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}]}
