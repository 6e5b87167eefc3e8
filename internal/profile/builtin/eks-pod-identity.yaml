apiVersion: profile.willrun/v1
kind: Injector
name: eks-pod-identity
title: the identity webhook of EKS
summary: It adds a token's volume and some variables to a pod whose service account has a role, and no container.
sources:
  handler: aws/amazon-eks-pod-identity-webhook at 3bf80a34, pkg/handler/handler.go and deploy/mutatingwebhook.yaml
webhooks: [iam-for-pods.amazonaws.com, pod-identity-webhook.amazonaws.com]
# An association of EKS Pod Identity is in no object. It adds a volume of the same type as the one that every pod has.
touches:
  - account metadata.annotations[eks.amazonaws.com/role-arn]: set
when: ${!object.spec.get('volumes', []).exists(v, v.name == 'aws-iam-token')}
variables:
  token:
    name: aws-iam-token
    projected: {sources: [{serviceAccountToken: {audience: sts.amazonaws.com, expirationSeconds: 86400, path: token}}]}
changes:
  spec: {volumes: "${[token] + object.spec.get('volumes', [])}"}
source: handler
