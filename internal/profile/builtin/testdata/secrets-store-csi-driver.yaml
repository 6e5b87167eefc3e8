given:
  SecretProviderClass shop/db:
    spec: {provider: aws, secretObjects: [{secretName: db, type: Opaque, data: [{key: a, objectName: a}]}]}
  DaemonSet kube-system/secrets-store: {image: "registry.k8s.io/csi-secrets-store/driver:v1.5.0"}
examples:
  - rule: read-only
    given:
      Deployment shop/cart: {image: "registry.example/cart:1"}
    fails: {pod: {volumes: [{name: db, csi: {driver: secrets-store.csi.k8s.io}}]}}
    passes: {pod: {volumes: [{name: db, csi: {driver: secrets-store.csi.k8s.io, readOnly: true}}]}}
  - rule: provider-missing
    fails: {}
    passes: {installed DaemonSet kube-system/aws: {image: "registry.example/secrets-store-csi-driver-provider-aws:2.0.0"}}
  - rule: secret-without-type
    fails: {spec: {secretObjects: [{secretName: db, data: [{key: a, objectName: a}]}]}}
    passes: {}
  - rule: sync-off
    given:
      installed ClusterRole.rbac.authorization.k8s.io secretproviderclasses-role: {}
    fails: {}
    passes: {installed ClusterRole.rbac.authorization.k8s.io secretprovidersyncing-role: {}}
  - rule: flag-gone
    fails: {DaemonSet kube-system/secrets-store: {args: [--filtered-watch-secret=true]}}
    passes: {}
