apiVersion: profile.willrun/v1
kind: Platform
name: rke2-cis
title: RKE2's CIS profile
summary: Pod Security restricted where a namespace has no label.
sources:
  pod-security: https://docs.rke2.io/security/pod_security_standards
detect:
  # With a file of the administrator's own, which Rancher gives, the level is not known.
  - label: node-role.kubernetes.io/control-plane
    annotation: rke2.io/node-args
    has: --profile(",\s*"|=)cis
    lacks: pod-security-admission-config-file
implies: [rke2]
podSecurity:
  enforce: restricted
  exempt: [kube-system, cis-operator-system, compliance-operator-system, tigera-operator]
  source: pod-security
