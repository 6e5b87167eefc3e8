apiVersion: profile.willrun/v1
kind: Operator
name: external-secrets
summary: The store of each ExternalSecret, the Secret that it makes, and what its webhook refuses.
sources:
  flags: external-secrets/external-secrets at cc5bfbc22 (after v2.9.0), cmd/controller/root.go
  stores: external-secrets/external-secrets at cc5bfbc22 (after v2.9.0), pkg/controllers/secretstore/client_manager.go
  types: external-secrets/external-secrets at cc5bfbc22 (after v2.9.0), apis/externalsecrets/v1/externalsecret_types.go and clusterexternalsecret_types.go
  webhook: external-secrets/external-secrets at cc5bfbc22, apis/externalsecrets/v1/externalsecret_validator.go and runtime/esutils/utils.go
  certificates: external-secrets/external-secrets at cc5bfbc22, cmd/controller/certcontroller.go; its issue 2474
  target: external-secrets/external-secrets at cc5bfbc22, pkg/controllers/externalsecret/externalsecret_controller.go
reads: {flags: [webhook, certcontroller]}
detect:
  kinds: [Deployment]
  image: external-secrets
  when: "${!container.get('args', []).exists(arg, arg in ['webhook', 'certcontroller']) && !container.name.matches('webhook|cert-controller')}"
components:
  certificates:
    image: external-secrets
    argument: certcontroller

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

rules:
  - name: crds-missing
    when: {api ExternalSecret.external-secrets.io: unset}
    helm: installCRDs
    message: the CRDs of External Secrets are neither in the cluster nor in the input, so it exits at start
    advice: Set installCRDs to true, or apply the CRDs first.
    source: flags
  - name: crds-outdated
    versions: ">=0.17"
    when: {api external-secrets.io/v1beta1/ExternalSecret: set, api external-secrets.io/v1/ExternalSecret: unset}
    message: version <version> reads external-secrets.io/v1, which the cluster's CRDs do not serve, so it exits at start
    advice: Apply the CRDs of this version.
    source: flags
  - name: certificate-elsewhere
    component: certificates
    when:
      flag secret-namespace: {not: <metadata.namespace>}
      Secret/<flag secret-name>: set
      Secret/<flag secret-namespace>/<flag secret-name>: unset
    message: >-
      it writes the webhook's certificate in the namespace <flag secret-namespace>, and the Secret is in <metadata.namespace>, so the
      webhook never starts
    advice: Render the chart for <metadata.namespace>. In a kustomization, set namespace on the entry of helmCharts too.
    source: certificates
  - name: nothing-to-fetch
    for: ExternalSecret
    when: {spec.data: unset, spec.dataFrom: unset, spec.target.template: unset}
    severity: warning
    message: it has neither data nor dataFrom, so the webhook refuses it
    advice: Name at least one remote key.
    source: webhook
  - name: delete-needs-owner
    for: ExternalSecret
    when: {spec.target.deletionPolicy: Delete, spec.target.creationPolicy: [Merge, None]}
    message: it may not delete a Secret that it does not own, so the webhook refuses it
    advice: Set deletionPolicy to Retain, or creationPolicy to Owner.
    source: webhook
  - name: nothing-to-merge
    for: ExternalSecret
    when:
      spec.target.creationPolicy: Merge
      Secret/<spec.target.name|metadata.name>: unset
      # Another resource might make the Secret.
      count ExternalSecret/*: 1
      SealedSecret.bitnami.com/*: unset
    severity: warning
    message: its creationPolicy is Merge, and there is no Secret <spec.target.name|metadata.name> to merge into, so none is written
    advice: Create the Secret, or set creationPolicy to Owner.
    source: target
  - name: two-owners
    for: ExternalSecret
    with:
      same: {objects: ExternalSecret/*, where: {spec.target.name: <spec.target.name>, spec.target.creationPolicy: [Owner, unset]}}
    when: {spec.target.name: set, spec.target.creationPolicy: [Owner, unset], count same: {above: 1}}
    message: another ExternalSecret also owns the Secret <spec.target.name>, so one of them is never synced
    advice: Give each its own target, or set creationPolicy to Merge on one.
    source: target
  - name: store-reaches-out
    for: SecretStore
    any:
      spec.provider.*.auth.*.namespace: {not: <metadata.namespace>}
      spec.provider.*.auth.*.*Ref.namespace: {not: <metadata.namespace>}
    unless: {spec.provider.vault.auth.namespace: set}
    message: it names credentials in another namespace, which only a ClusterSecretStore may do
    advice: Put the credentials in <metadata.namespace>, or make it a ClusterSecretStore.
    source: webhook
  - name: cluster-stores-off
    for: ExternalSecret
    when: {spec.secretStoreRef.kind: ClusterSecretStore, flag enable-cluster-store-reconciler: false, count addon external-secrets: 1}
    message: it uses a ClusterSecretStore, and the controller is told to pass those over, so it is never synced
    advice: Set processClusterStore to true and scopedRBAC to false in the chart, or use a SecretStore.
    source: target
