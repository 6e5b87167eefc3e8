given:
  Deployment shop/web: {}
  platform: gke-autopilot
examples:
  - {rule: host-namespaces, fails: {pod: {hostPID: true}}, passes: {}}
  - {rule: privilege, fails: {container: {securityContext: {privileged: true}}}, passes: {}}
  - rule: capabilities
    fails: {container: {securityContext: {capabilities: {add: [SYS_ADMIN]}}}}
    passes: {container: {securityContext: {capabilities: {add: [CHOWN]}}}}
  - rule: host-paths
    given: {pod: {volumes: [{name: logs, hostPath: {path: /var/log/pods}}]}}
    fails: {container: {volumeMounts: [{name: logs, mountPath: /logs}]}}
    passes: {container: {volumeMounts: [{name: logs, mountPath: /logs, readOnly: true}]}}
  - {rule: managed-namespace, fails: {ConfigMap kube-system/a: {}}, passes: {ConfigMap shop/a: {}}}
  - rule: role-in-managed-namespace
    fails: {Role kube-system/lock: {rules: [{apiGroups: [""], resources: [configmaps], verbs: [update]}]}}
    passes: {Role kube-system/lock: {rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]}}
