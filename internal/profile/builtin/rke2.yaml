apiVersion: profile.willrun/v1
kind: Platform
name: rke2
title: RKE2
summary: It has an ingress controller, and no load balancer or storage class. containerd's socket is in /run/k3s.
sources:
  containerd: rancher/rke2-docs at 9477b7b1, docs/reference/cli_tools.md
  services: rancher/rke2-docs at 9477b7b1, docs/networking/networking_services.md
  storage: rancher/rke2 at 6ce1a801, charts/chart_versions.yaml and pkg/cli/cmds/server.go
detect:
  - kubeletVersion: \+rke2
paths:
  - {of: containerd, path: /run/k3s/containerd/containerd.sock, source: containerd}
advice:
  - {code: load-balancer-no-address, text: "RKE2 has one that is off: set enable-servicelb on its servers.", source: services}
  - code: claim-cannot-bind
    when: ${cluster.list('StorageClass.storage.k8s.io', '') == []}
    text: RKE2 brings no storage class by default, so install a provisioner first.
    source: storage
