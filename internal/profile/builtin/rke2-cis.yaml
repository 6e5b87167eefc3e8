apiVersion: profile.willrun/v1
kind: Platform
name: rke2-cis
title: RKE2's CIS profile
summary: Pod Security restricted where a namespace has no label.
sources:
  pod-security: >-
    rancher/rke2-docs at 9477b7b1, docs/security/pod_security_standards.md;
    rancher/rke2, pkg/rke2/psa.go at each release up to v1.36.3+rke2r1
detect:
  # With a file of the administrator's own, which Rancher gives, the level is not known.
  - label: node-role.kubernetes.io/control-plane
    annotation: rke2.io/node-args
    has: --profile(",\s*"|=)cis
    lacks: pod-security-admission-config-file
implies: [rke2]
podSecurity:
  enforce: restricted
  # Older releases have PodSecurityPolicies instead.
  releases: [{from: "1.25"}]
  exempt: [kube-system]
  exemptIn:
    - namespace: tigera-operator
      releases: [{from: 1.25.2}]
    - namespace: cis-operator-system
      releases: [{before: 1.33.10}, {from: "1.34", before: 1.34.6}, {from: "1.35", before: 1.35.3}]
    - namespace: compliance-operator-system
      releases: [{from: 1.32.13+rke2r2, before: "1.33"}, {from: 1.33.10, before: "1.34"}, {from: 1.34.6, before: "1.35"}, {from: 1.35.3}]
  source: pod-security
