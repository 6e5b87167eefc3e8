given:
  postgresql data/invoices: {spec: {teamId: Billing}}
  Deployment data/operator:
    image: ghcr.io/zalando/postgres-operator:v1.14.0
    env: {POSTGRES_OPERATOR_CONFIGURATION_OBJECT: settings}
  OperatorConfiguration data/settings: {configuration: {kubernetes: {watched_namespace: "*"}}}
examples:
  - rule: name-needs-team
    fails: {Deployment data/operator: {tag: v1.8.2}}
    passes: {Deployment data/operator: {tag: v1.8.2}, postgresql data/invoices: null, postgresql data/billing-invoices: {spec: {teamId: Billing}}}
  - rule: name-needs-team-prefix
    fails: {OperatorConfiguration data/settings: {configuration: {enable_team_id_clustername_prefix: true}}}
    passes: {}
  - rule: name-too-long
    fails: {postgresql data/invoices-of-the-billing-team-for-the-second-region-in-europe: {spec: {}}, Deployment data/operator: {tag: v1.8.2}}
    passes: {}
  - rule: namespace-not-watched
    fails: {OperatorConfiguration data/settings: {configuration: {kubernetes: {watched_namespace: other}}}}
    passes: {}
  - rule: one-namespace-only
    fails: {OperatorConfiguration data/settings: {configuration: {kubernetes: {watched_namespace: "data,other"}}}}
    passes: {}
  - rule: endpoints-on-openshift
    fails: {platform: openshift}
    passes: {platform: openshift, OperatorConfiguration data/settings: {configuration: {kubernetes_use_configmaps: true}}}
  - pods: spilo
    given:
      postgresql data/invoices: {spec: {numberOfInstances: 1, volume: {size: 5Gi, storageClass: fast}}}
    fails: {}
    passes: {installed StorageClass.storage.k8s.io fast: {provisioner: example.com/disks}}
