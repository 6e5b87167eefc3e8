given:
  SealedSecret shop/db: {spec: {encryptedData: {password: AgA=}, template: {metadata: {name: db, namespace: shop}}}}
  installed Deployment kube-system/sealed-secrets: {image: "bitnami/sealed-secrets-controller:0.30.0"}
examples:
  - rule: sealed-elsewhere
    fails: {spec: {template: {metadata: {namespace: default}}}}
    passes: {spec: {template: {metadata: {namespace: default}}}, annotations: {sealedsecrets.bitnami.com/cluster-wide: "true"}}
  - rule: renamed
    fails: {spec: {template: {metadata: {name: database}}}}
    passes: {}
