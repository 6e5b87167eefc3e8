given:
  Deployment kube-system/metrics-server:
    image: registry.k8s.io/metrics-server/metrics-server:v0.8.0
examples:
  - {rule: kubelet-certificate, given: {platform: kind}, fails: {}, passes: {args: [--kubelet-insecure-tls]}}
  - rule: kubelet-certificate
    fails:
      installed ConfigMap kube-system/kubelet-config: {data: {kubelet: "kind: KubeletConfiguration"}}
    passes:
      installed ConfigMap kube-system/kubelet-config: {data: {kubelet: "{kind: KubeletConfiguration, serverTLSBootstrap: true}"}}
  - {rule: resolution-too-short, fails: {args: [--metric-resolution=5s]}, passes: {args: [--metric-resolution=15s]}}
  - rule: authority-and-insecure
    fails: {args: [--kubelet-insecure-tls, --kubelet-certificate-authority=/ca.crt]}
    passes: {args: [--kubelet-certificate-authority=/ca.crt]}
  - rule: port-differs
    given: {container: {ports: [{name: https, containerPort: 10250}], readinessProbe: {httpGet: {path: /readyz, port: https}}}}
    fails: {args: [--secure-port=4443]}
    passes: {args: [--secure-port=10250]}
  - {rule: kubernetes-too-new, fails: {tag: v0.3.7}, passes: {tag: v0.3.7, kubernetes: "1.21"}}
  - rule: node-metrics
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: kube-system}]
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [get]}]}
    passes: {rules: [{apiGroups: [""], resources: [nodes/metrics], verbs: [get]}]}
