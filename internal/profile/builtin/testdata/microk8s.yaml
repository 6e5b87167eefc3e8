given:
  DaemonSet storage/node: {container: {volumeMounts: [{name: host, mountPath: /host}]}}
  nodes: [{labels: {microk8s.io/cluster: true}}]
examples:
  - rule: kubelet-folder
    fails: {pod: {volumes: [{name: host, hostPath: {path: /var/lib/k0s/kubelet}}]}}
    passes: {pod: {volumes: [{name: host, hostPath: {path: /var/lib/kubelet/pods}}]}}
  - rule: containerd-socket
    fails: {pod: {volumes: [{name: host, hostPath: {path: /run/containerd/containerd.sock}}]}}
    passes: {pod: {volumes: [{name: host, hostPath: {path: /var/snap/microk8s/common/run/containerd.sock}}]}}
