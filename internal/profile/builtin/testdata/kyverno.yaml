given:
  ClusterPolicy labels: {spec: {rules: [{name: a, validate: {message: a}}]}}
  Deployment kyverno/admission: {image: "ghcr.io/kyverno/kyverno:v1.14.1"}
examples:
  - {rule: crds-missing, fails: {}, passes: {apis: [Policy.kyverno.io]}}
  - rule: report-crds-missing
    given:
      Deployment kyverno/reports: {image: "ghcr.io/kyverno/reports-controller:v1.14.1"}
    fails: {}
    passes: {apis: [EphemeralReport.reports.kyverno.io, ClusterEphemeralReport.reports.kyverno.io]}
  - rule: exceptions-off
    given: &exception
      Deployment kyverno/admission: {}
      PolicyException shop/cart: {spec: {}}
    fails: {}
    passes: {tag: v1.12.5}
  - rule: exception-elsewhere
    given: *exception
    fails: {args: [--enablePolicyException=true, --exceptionNamespace=kyverno]}
    passes: {args: [--enablePolicyException=true, "--exceptionNamespace=*"]}
  - rule: user-in-background
    fails: {spec: {rules: &byRole [{name: a, exclude: {any: [{clusterRoles: [cluster-admin]}]}, validate: {message: a}}]}}
    passes: {spec: {background: false, rules: *byRole}}
  - rule: no-background-controller
    given:
      ClusterPolicy labels: &generates {spec: {rules: [{name: a, generate: {kind: Secret, name: pull}}]}}
    fails: {}
    passes: {Deployment kyverno/background: &background {image: "ghcr.io/kyverno/background-controller:v1.14.1"}}
  - rule: secrets-not-granted
    given:
      ClusterPolicy labels: *generates
      Deployment kyverno/background: *background
      ClusterRole.rbac.authorization.k8s.io background: {labels: {app.kubernetes.io/component: background-controller}}
    fails: {}
    passes:
      ClusterRole.rbac.authorization.k8s.io secrets:
        labels: {rbac.kyverno.io/aggregate-to-background-controller: "true"}
        rules: [{apiGroups: [""], resources: [secrets], verbs: ["*"]}]
  - rule: server-as-command
    given:
      Job kyverno/migrate: {image: "registry.example/kyverno/kyverno:v1.14.1", args: [migrate]}
    fails: {}
    passes: {image: "registry.example/kyverno/kyverno-cli:v1.14.1"}
