apiVersion: profile.willrun/v1
kind: Operator
name: sealed-secrets
summary: The Secret that each SealedSecret makes, and one that was sealed for another name or namespace.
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

rules:
  - name: sealed-elsewhere
    for: SealedSecret
    when: {spec.template.metadata.namespace: {not: [<metadata.namespace>, ""]}}
    unless:
      metadata.annotations[sealedsecrets.bitnami.com/cluster-wide]: true
    severity: warning
    message: its template shows that it was sealed for the namespace <spec.template.metadata.namespace>, and it can be decrypted only there
    advice: Seal it again for <metadata.namespace>, or with --scope cluster-wide.
    source: unsealing
  - name: renamed
    for: SealedSecret
    when: {spec.template.metadata.name: {not: [<metadata.name>, ""]}}
    unless:
      metadata.annotations[sealedsecrets.bitnami.com/cluster-wide]: true
      metadata.annotations[sealedsecrets.bitnami.com/namespace-wide]: true
    severity: warning
    message: its template shows that it was sealed as <spec.template.metadata.name>, and it can be decrypted only under that name
    advice: Seal it again as <metadata.name>, or with --scope namespace-wide.
    source: unsealing
