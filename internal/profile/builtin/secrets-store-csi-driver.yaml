apiVersion: profile.willrun/v1
kind: Operator
name: secrets-store-csi-driver
summary: The SecretProviderClass of each volume, its provider, and the Secrets that a mount makes.
sources:
  mount: kubernetes-sigs/secrets-store-csi-driver at 0aad886f (after v1.6.0), pkg/secrets-store/nodeserver.go
  sync: kubernetes-sigs/secrets-store-csi-driver at 0aad886f (after v1.6.0), controllers/secretproviderclasspodstatus_controller.go
  provider: kubernetes-sigs/secrets-store-csi-driver issue 953; GoogleCloudPlatform/secrets-store-csi-driver-provider-gcp issue 165
  roles: kubernetes-sigs/secrets-store-csi-driver at 0aad886f, charts/secrets-store-csi-driver/templates/role-syncsecret.yaml
  flags: kubernetes-sigs/secrets-store-csi-driver, cmd/secrets-store-csi-driver at each release from v0.0.22 to v1.1.0
detect:
  kinds: [DaemonSet]
  image: driver
  when: ${container.image.contains('secrets-store')}

group: secrets-store.csi.x-k8s.io
references:
  - name: class
    from: Pod
    field: spec.volumes.csi.volumeAttributes.secretProviderClass
    when: {spec.volumes.csi.driver: secrets-store.csi.k8s.io}
    names: SecretProviderClass
    effect: the volume is never mounted
    source: mount

makes:
  - from: SecretProviderClass
    name: <spec.secretObjects.secretName>
    keys: <spec.secretObjects.data.key>
    ifUsed: true
    source: sync

rules:
  - name: read-only
    for: Pod
    each: spec.volumes
    when: {item csi.driver: secrets-store.csi.k8s.io, item csi.readOnly: [false, unset]}
    message: the volume <item name> is not readOnly, so the driver refuses to mount it
    advice: Set csi.readOnly to true on the volume. The volumeMount's readOnly does not count.
    fix: {item csi.readOnly: true}
    source: mount
  - name: provider-missing
    for: SecretProviderClass
    when: {spec.provider: [aws, azure, gcp, vault]}
    unless:
      DaemonSet.apps spec.template.spec.containers.image: ["*provider-<spec.provider>*", "*<spec.provider>-csi-provider*"]
      DaemonSet.apps metadata.name: ["*provider-<spec.provider>*", "*<spec.provider>-csi-provider*"]
    severity: warning
    message: no DaemonSet runs the provider <spec.provider>, so a volume of this class is never mounted
    advice: Install the provider. It is not part of the driver's chart.
    source: provider
  - name: secret-without-type
    for: SecretProviderClass
    each: spec.secretObjects
    any: {item type: empty, item data: unset}
    message: the entry <item secretName> of secretObjects lacks <setting>, so the driver never makes that Secret
    advice: Give each entry a type, such as Opaque, and its data.
    source: sync
  - name: sync-off
    for: SecretProviderClass
    when:
      spec.secretObjects: set
      ClusterRole.rbac.authorization.k8s.io/secretproviderclasses-role: set
      ClusterRole.rbac.authorization.k8s.io/secretprovidersyncing-role: unset
    unless: {ClusterRole.rbac.authorization.k8s.io/secretproviderclasses-role rules.resources: secrets}
    severity: warning
    message: it asks for Secrets, and the driver was installed without the role to write them
    advice: Set syncSecret.enabled to true in the driver's chart.
    source: roles
  - name: flag-gone
    versions: ">=1.1"
    any: {flag grpc-supported-providers: set, flag filtered-watch-secret: set}
    message: version <version> of the driver no longer has <setting>, so it exits at start
    advice: Remove the flag.
    fix: remove
    source: flags
