apiVersion: profile.willrun/v1
kind: Platform
name: rke2
title: RKE2
summary: It has an ingress controller, and no load balancer or storage class. containerd's socket is in /run/k3s.
sources:
  containerd: https://docs.rke2.io/reference/cli_tools
  services: https://docs.rke2.io/networking/networking_services
detect:
  - kubeletVersion: \+rke2
paths:
  - {of: containerd, path: /run/k3s/containerd/containerd.sock, source: containerd}
advice:
  - {code: load-balancer-no-address, text: "RKE2 has one that is off: set enable-servicelb on its servers.", source: services}
  - code: claim-cannot-bind
    when: ${cluster.list('StorageClass.storage.k8s.io', '') == []}
    text: RKE2 brings no storage class, so install a provisioner first.
    source: services
