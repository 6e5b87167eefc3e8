given:
  DaemonSet net/agent: {container: {volumeMounts: [{name: host, mountPath: /host}]}, pod: {volumes: [{name: host, emptyDir: {}}]}}
  nodes: [{kubelet: v1.34.1+k3s1, annotations: {flannel.alpha.coreos.com/backend-type: vxlan}}]
examples:
  - rule: containerd-socket
    given: {pod: {volumes: [{name: host, hostPath: {path: /run/containerd/containerd.sock}}]}}
    fails: {}
    passes:
      container: {volumeMounts: [{name: host, mountPath: /host}, {name: run, mountPath: /host-run}]}
      pod: {volumes: [{name: host, hostPath: {path: /run/containerd/containerd.sock}}, {name: run, hostPath: {path: /var/run}}]}
  - rule: cni-programs
    given: {pod: {volumes: [{name: host, hostPath: {path: /opt/cni/bin}}]}}
    fails: {}
    passes: {nodes: [{kubelet: v1.34.1+k3s1}]}
  - rule: balancer-port-taken
    given:
      Service net/ingress: {spec: {type: LoadBalancer}}
      installed DaemonSet kube-system/svclb-traefik-0a1b2c3d: {container: {ports: [{containerPort: 80, hostPort: 80}]}}
    fails: {spec: {ports: [{port: 80}]}}
    passes: {spec: {ports: [{port: 8080}]}}
  - rule: balancer-port-taken
    given:
      Service net/ingress-of-the-shop-for-customers-and-partners-in-europe: {spec: {type: LoadBalancer}}
      installed DaemonSet kube-system/svclb-traefik-0a1b2c3d: {container: {ports: [{containerPort: 80, hostPort: 80}]}}
      installed DaemonSet kube-system/svclb-ingress-of-the-shop-for-customers-and-partners-i-4e5f6a7b:
        container: {ports: [{containerPort: 8080, hostPort: 8080}]}
    fails: {spec: {ports: [{port: 80}]}}
    passes: {spec: {ports: [{port: 8080}]}}
