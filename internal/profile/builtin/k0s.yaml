apiVersion: profile.willrun/v1
kind: Platform
name: k0s
title: k0s
summary: The kubelet's folder is /var/lib/k0s/kubelet, and containerd's socket is in /run/k0s.
sources:
  folder: https://docs.k0sproject.io/stable/storage/, https://docs.k0sproject.io/head/directories/ and k0sproject/k0s issue 810
detect:
  - kubeletVersion: \+k0s
paths:
  - {of: kubelet, path: /var/lib/k0s/kubelet, source: folder}
  - {of: containerd, path: /run/k0s/containerd.sock, source: folder}
