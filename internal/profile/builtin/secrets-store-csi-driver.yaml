apiVersion: profile.willrun/v1
kind: Operator
name: secrets-store-csi-driver
summary: The SecretProviderClass of each volume, and the Secrets that a mount makes.
sources:
  mount: kubernetes-sigs/secrets-store-csi-driver at 0aad886f (after v1.6.0), pkg/secrets-store/nodeserver.go
  sync: kubernetes-sigs/secrets-store-csi-driver at 0aad886f (after v1.6.0), controllers/secretproviderclasspodstatus_controller.go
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
