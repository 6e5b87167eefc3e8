apiVersion: profile.willrun/v1
kind: Platform
name: eks-fargate
title: EKS Fargate
summary: A Fargate node runs the one pod that it was made for, and no DaemonSet's.
sources:
  fargate: https://docs.aws.amazon.com/eks/latest/userguide/fargate.html and aws-observability/helm-charts pull request 58
detect:
  - label: eks.amazonaws.com/compute-type=fargate
addsNodes: a Fargate profile selects it, which willrun cannot see
rules:
  - name: no-daemons
    source: fargate
    stage: schedule
    severity: error
    field: spec.affinity
    message: a Fargate node takes no pod but the one that it was made for
    advice: keep it off them with the node affinity eks.amazonaws.com/compute-type NotIn [fargate]
