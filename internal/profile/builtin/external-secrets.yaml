apiVersion: profile.willrun/v1
kind: Operator
name: external-secrets
summary: The store of each ExternalSecret, and the Secret that it makes.
sources:
  flags: external-secrets/external-secrets at cc5bfbc22 (after v2.9.0), cmd/controller/root.go
  stores: external-secrets/external-secrets at cc5bfbc22 (after v2.9.0), pkg/controllers/secretstore/client_manager.go
  types: external-secrets/external-secrets at cc5bfbc22 (after v2.9.0), apis/externalsecrets/v1/externalsecret_types.go and clusterexternalsecret_types.go
reads: {flags: [webhook, certcontroller]}
detect:
  kinds: [Deployment]
  image: external-secrets
  when: "${!container.get('args', []).exists(arg, arg in ['webhook', 'certcontroller']) && !container.name.matches('webhook|cert-controller')}"

group: external-secrets.io
controller:
  kinds: "*"
  namespaces: ${flags.get('namespace', '')}
  alone: true
  class: ${flags.get('controller-class', 'default')}
  source: flags

references:
  - name: store
    from: [ExternalSecret, PushSecret]
    field: [spec.secretStoreRef, spec.data.sourceRef.storeRef, spec.dataFrom.sourceRef.storeRef, spec.secretStoreRefs]
    names: [SecretStore, ClusterSecretStore]
    allows:
      names: spec.conditions.namespaces
      selector: spec.conditions.namespaceSelector
      patterns: spec.conditions.namespaceRegexes
    effect: it is never synced
    source: stores
  - name: cluster-store
    from: ClusterExternalSecret
    field: spec.externalSecretSpec.secretStoreRef
    names: [SecretStore, ClusterSecretStore]
    effect: it is never synced
    source: stores

makes:
  - from: ExternalSecret
    name: <spec.target.name|metadata.name>
    unless: {spec.target.creationPolicy: [None, Merge], spec.target.manifest: "*"}
    keys: <spec.data.secretKey>
    moreKeysIf: {spec.dataFrom: "*", spec.target.template: "*"}
    source: types
  - from: ExternalSecret
    name: <spec.target.name|metadata.name>
    when: {spec.target.creationPolicy: Merge}
    fills: true
    source: types
  - from: ExternalSecret
    kind: ConfigMap
    name: <spec.target.name|metadata.name>
    when: {spec.target.manifest.kind: ConfigMap}
    source: types
  - from: ClusterExternalSecret
    name: <spec.externalSecretSpec.target.name|spec.externalSecretName|metadata.name>
    in: {names: spec.namespaces, selector: [spec.namespaceSelector, spec.namespaceSelectors]}
    source: types
