apiVersion: profile.willrun/v1
kind: Injector
name: azure-workload-identity
title: Azure Workload Identity
summary: It adds a token's volume and some variables to a pod with its label. The proxy that an annotation asks for is a gap.
sources:
  webhook: Azure/azure-workload-identity at 04d01a2, pkg/webhook/webhook.go and consts.go
webhooks: [mutation.azure-workload-identity.io]
touches:
  - metadata.labels[azure.workload.identity/use]: true
unknown: >-
  ${'azure.workload.identity/inject-proxy-sidecar' in object.metadata.get('annotations', {}) ?
  'it adds a proxy, and a privileged init container that Pod Security baseline refuses' : ''}
when: ${!object.spec.get('volumes', []).exists(v, v.name == 'azure-identity-token')}
variables:
  token:
    name: azure-identity-token
    projected: {sources: [{serviceAccountToken: {audience: "api://AzureADTokenExchange", expirationSeconds: 3600, path: azure-identity-token}}]}
changes:
  spec: {volumes: "${object.spec.get('volumes', []) + [token]}"}
source: webhook
