given:
  DaemonSet storage/node: {container: {volumeMounts: [{name: host, mountPath: /host}]}}
  nodes: [{kubelet: v1.34.1+k0s}]
examples:
  - rule: kubelet-folder
    fails: {pod: {volumes: [{name: host, hostPath: {path: /var/lib/kubelet/plugins_registry}}]}}
    passes: {pod: {volumes: [{name: host, hostPath: {path: /var/lib/kubelet/device-plugins}}]}}
  - rule: containerd-socket
    fails: {pod: {volumes: [{name: host, hostPath: {path: /var/run/containerd/containerd.sock}}]}}
    passes: {pod: {volumes: [{name: host, hostPath: {path: /var/run/k0s/containerd.sock}}]}}
