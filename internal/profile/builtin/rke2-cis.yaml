apiVersion: profile.willrun/v1
kind: Platform
name: rke2-cis
title: RKE2's CIS profile
summary: Pod Security restricted where a namespace has no label.
sources:
  pod-security: rancher/rke2-docs at 9477b7b1, docs/security/pod_security_standards.md; rancher/rke2 at 6ce1a801, pkg/rke2/psa.go
detect:
  # With a file of the administrator's own, which Rancher gives, the level is not known.
  - label: node-role.kubernetes.io/control-plane
    annotation: rke2.io/node-args
    has: --profile(",\s*"|=)cis
    lacks: pod-security-admission-config-file
implies: [rke2]
podSecurity:
  enforce: restricted
  # From 1.33.10 and 1.34.6, compliance-operator-system is exempt in place of cis-operator-system. 1.32.13+rke2r2 exempts both.
  exempt: [kube-system, cis-operator-system, compliance-operator-system, tigera-operator]
  source: pod-security
