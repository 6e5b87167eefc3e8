apiVersion: profile.willrun/v1
kind: Platform
name: windows
title: Windows nodes
summary: In a mixed cluster, a pod that names no operating system may land on Windows.
sources:
  reports: NVIDIA/gpu-operator issue 2608, aquasecurity/starboard issue 749 and prometheus-community/helm-charts issue 1426
detect:
  - label: kubernetes.io/os=windows
rules:
  # Its image may be for both systems, so this is no error.
  - name: no-os-selector
    source: reports
    stage: start
    when: ${elsewhere && !has(object.spec.os) && !toJSON(object.spec.?affinity.?nodeAffinity).contains('kubernetes.io/os')}
    severity: warning
    field: spec.nodeSelector
    message: nothing in it selects kubernetes.io/os, so it may land on a Windows node, where a Linux image never starts
    advice: "Add the node selector kubernetes.io/os: linux."
