given:
  Deployment kube-system/coredns:
    image: registry.k8s.io/coredns/coredns:v1.12.0
    args: [-conf, /etc/coredns/Corefile]
    files: {/etc/coredns/Corefile: ".:53 {\n  health\n  ready\n  forward . /etc/resolv.conf\n}\n"}
examples:
  - {rule: proxy-plugin, fails: {files: {/etc/coredns/Corefile: ".:53 {\n  proxy . /etc/resolv.conf\n}\n"}}, passes: {}}
  - rule: dropped-in-1-7
    given: {files: {/etc/coredns/Corefile: ".:53 {\n  kubernetes cluster.local {\n    pods insecure\n    upstream\n  }\n}\n"}}
    fails: {}
    passes: {tag: v1.6.9}
  - rule: external-plugin
    given: {files: {/etc/coredns/Corefile: ".:53 {\n  k8s_gateway example.com\n}\n"}}
    fails: {}
    passes: {image: "registry.example/coredns:v1.12.0"}
  - rule: hosts-twice
    fails: {files: {/etc/coredns/Corefile: ".:53 {\n  hosts /a\n  errors\n  hosts /b\n}\n"}}
    passes: {files: {/etc/coredns/Corefile: ".:53 {\n  hosts /a\n}\nexample.com:53 {\n  hosts /b\n}\n"}}
  - rule: ready-plugin-missing
    given: {container: {readinessProbe: {httpGet: {path: /ready, port: 8181}}}}
    fails: {files: {/etc/coredns/Corefile: ".:53 {\n  health\n}\n"}}
    passes: {}
  - rule: health-plugin-missing
    given: {container: {livenessProbe: {httpGet: {path: /health, port: 8080}}}}
    fails: {files: {/etc/coredns/Corefile: ".:53 {\n  ready\n}\n"}}
    passes: {}
  - {rule: forwards-to-itself, fails: {files: {/etc/coredns/Corefile: ".:53 {\n  loop\n  forward . 127.0.0.53\n}\n"}}, passes: {}}
  - rule: capability-dropped
    given: {container: {securityContext: {capabilities: {drop: [ALL]}}}}
    fails: {}
    passes: {tag: v1.10.1}
  - rule: endpoint-slices
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: kube-system}]
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [list, watch]}]}
    passes: {rules: [{apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}]}
