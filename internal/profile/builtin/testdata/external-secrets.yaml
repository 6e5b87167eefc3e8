given:
  ExternalSecret shop/db:
    spec: {secretStoreRef: {name: vault}, target: {name: db}, dataFrom: [{extract: {key: db}}]}
  Deployment eso/external-secrets: {image: "ghcr.io/external-secrets/external-secrets:v0.19.2"}
examples:
  - rule: crds-missing
    fails: {ExternalSecret shop/db: null}
    passes: {}
  - rule: crds-outdated
    fails: {apiVersion: external-secrets.io/v1beta1}
    passes: {apiVersion: external-secrets.io/v1}
  - rule: certificate-elsewhere
    given:
      Deployment eso/cert-controller: {image: "ghcr.io/external-secrets/external-secrets:v0.19.2"}
      Secret eso/webhook: {}
    fails: {args: [certcontroller, --secret-name=webhook, --secret-namespace=default]}
    passes: {args: [certcontroller, --secret-name=webhook, --secret-namespace=eso]}
  - rule: nothing-to-fetch
    fails: {spec: {dataFrom: null}}
    passes: {}
  - rule: delete-needs-owner
    fails: {spec: {target: {deletionPolicy: Delete, creationPolicy: Merge}}}
    passes: {spec: {target: {deletionPolicy: Delete}}}
  - rule: nothing-to-merge
    fails: {spec: {target: {creationPolicy: Merge}}}
    passes: {spec: {target: {creationPolicy: Merge}}, installed Secret shop/db: {}}
  - rule: two-owners
    fails: {ExternalSecret shop/more: {spec: {target: {name: db}}}}
    passes: {ExternalSecret shop/more: {spec: {target: {name: db, creationPolicy: Merge}}}}
  - rule: store-reaches-out
    fails: {SecretStore shop/vault: {spec: {provider: {aws: {auth: {jwt: {serviceAccountRef: {name: reader, namespace: eso}}}}}}}}
    passes: {SecretStore shop/vault: {spec: {provider: {aws: {auth: {jwt: {serviceAccountRef: {name: reader, namespace: shop}}}}}}}}
  - rule: cluster-stores-off
    fails: {spec: {secretStoreRef: {kind: ClusterSecretStore}}, Deployment eso/external-secrets: {args: [--enable-cluster-store-reconciler=false]}}
    passes: {spec: {secretStoreRef: {kind: ClusterSecretStore}}}
