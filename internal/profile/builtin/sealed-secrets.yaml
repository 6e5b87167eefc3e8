apiVersion: profile.willrun/v1
kind: Operator
name: sealed-secrets
summary: The Secret that each SealedSecret makes, with its keys.
sources:
  flags: bitnami-labs/sealed-secrets at 86671a88 (after v0.36.6), cmd/controller/main.go
  unsealing: bitnami-labs/sealed-secrets at 86671a88 (after v0.36.6), pkg/apis/sealedsecrets/v1alpha1/sealedsecret_expansion.go
detect:
  kinds: [Deployment]
  image: sealed-secrets-controller

group: bitnami.com
controller:
  kinds: SealedSecret
  namespaces: >-
    ${flags.get('all-namespaces', 'true') == 'true' && flags.get('additional-namespaces', '') == '' ? '' :
    ns + ',' + flags.get('additional-namespaces', '')}
  alone: true
  class: ${flags.get('label-selector', '')}
  source: flags

makes:
  - from: SealedSecret
    name: <metadata.name>
    keys: [<spec.encryptedData>, <spec.template.data>]
    source: unsealing
