apiVersion: profile.willrun/v1
kind: Platform
name: microk8s
title: MicroK8s
summary: The kubelet, containerd and the network plugins are under /var/snap/microk8s. Storage, ingress and load balancer are add-ons.
sources:
  paths: canonical/microk8s at d099c907, microk8s-resources/default-args and snap/hooks
  addons: canonical/microk8s-core-addons at 031a8e5b, addons.yaml
detect:
  - label: microk8s.io/cluster
paths:
  # MicroK8s links the usual folders of the kubelet, the plugins and their configuration to its own, unless they exist already.
  - {of: kubelet, path: [/var/snap/microk8s/common/var/lib/kubelet, /var/lib/kubelet], source: paths}
  - {of: containerd, path: /var/snap/microk8s/common/run/containerd.sock, source: paths}
  - {of: cniBin, path: [/var/snap/microk8s/current/opt/cni/bin, /opt/cni/bin], source: paths}
  - {of: cniConf, path: [/var/snap/microk8s/current/args/cni-network, /etc/cni/net.d], source: paths}
advice:
  - {code: load-balancer-no-address, text: "On MicroK8s, run `microk8s enable metallb`.", source: addons}
  - code: ingress-not-served
    when: ${cluster.list('IngressClass.networking.k8s.io', '') == []}
    text: On MicroK8s, run `microk8s enable ingress`.
    source: addons
  - code: claim-cannot-bind
    when: ${cluster.list('StorageClass.storage.k8s.io', '') == []}
    text: On MicroK8s, `microk8s enable hostpath-storage` adds a storage class.
    source: addons
  - {code: autoscaler-without-metrics, text: "On MicroK8s, run `microk8s enable metrics-server`.", source: addons}
