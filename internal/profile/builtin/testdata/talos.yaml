given:
  DaemonSet kube-system/agent: {}
  nodes: [{os: Talos (v1.11.0)}]
examples:
  - rule: no-systemd
    given: {pod: {volumes: [{name: units, hostPath: {path: /etc/systemd}}]}}
    fails: {container: {volumeMounts: [{name: units, mountPath: /units}]}}
    passes: {}
  - rule: withheld-capabilities
    given: {container: {securityContext: {capabilities: {add: [NET_ADMIN, SYS_MODULE]}}}}
    fails: {}
    passes: {container: {securityContext: {privileged: true}}}
    says: adds SYS_MODULE, which
