apiVersion: profile.willrun/v1
kind: Operator
name: kyverno
summary: The CRDs that each controller needs, exceptions that it ignores, and policies that it refuses or cannot carry out.
sources:
  crds: kyverno/kyverno, sanityChecks in the main.go of each controller at v1.12.0, v1.13.0, v1.16.0 and v1.19.0; its issues 6713 and 12647
  exceptions: kyverno/kyverno, cmd/internal/flag.go and engine.go at v1.10.0 to v1.13.0, and pkg/validation/exception/validate.go
  background: kyverno/kyverno at v1.13.0, pkg/validation/policy/background.go
  migration: kyverno/kyverno at v1.12.5, the chart's hook post-upgrade-migrate-resources.yaml; its issue 10774
  generate: kyverno/kyverno at v1.13.0, pkg/policy/generate/validate.go and the chart's role for the background controller
detect:
  kinds: [Deployment]
  image: kyverno
components:
  background:
    image: background-controller
    repository: kyverno
  job:
    kinds: [Job]
    image: kyverno
  reports:
    image: reports-controller
    repository: kyverno

group: kyverno.io
rules:
  - name: crds-missing
    any: {api ClusterPolicy.kyverno.io: unset, api Policy.kyverno.io: unset}
    helm: crds.install
    message: the CRDs of Kyverno's policies are neither in the cluster nor in the input, so it exits at start
    advice: Set crds.install to true, or apply the CRDs first with `kubectl apply --server-side`.
    source: crds
  - name: report-crds-missing
    component: reports
    versions: ">=1.13"
    any: {api EphemeralReport.reports.kyverno.io: unset, api ClusterEphemeralReport.reports.kyverno.io: unset}
    unless: {flag reportsCRDsSanityChecks: false, image reports-server: set}
    message: the CRDs of reports.kyverno.io are neither in the cluster nor in the input, so it exits at start
    advice: Apply the CRDs of this version of Kyverno.
    source: crds
  - name: server-as-command
    component: job
    when: {args: migrate, container command: unset}
    helm: crds.migration.image.repository
    message: it runs the command migrate with the image of Kyverno's server, which has no such command, so the Job fails
    advice: Use the image kyverno-cli.
    source: migration
  - name: exceptions-off
    for: PolicyException
    any: {flag enablePolicyException: false, version: "<1.11 || >=1.13"}
    unless: {flag enablePolicyException: true}
    severity: warning
    message: Kyverno runs without --enablePolicyException, so it ignores this exception
    advice: Set features.policyExceptions.enabled to true in Kyverno's chart, and name the namespace there.
    source: exceptions
  - name: exception-elsewhere
    for: PolicyException
    when: {flag exceptionNamespace: {matches: '^[a-z0-9-]+$', not: <metadata.namespace>}}
    message: Kyverno reads exceptions only in the namespace <flag exceptionNamespace>, so it ignores this one
    advice: Move it there, or set features.policyExceptions.namespace to "*".
    source: exceptions
  - name: user-in-background
    for: [ClusterPolicy, Policy]
    when: {spec.background: [true, unset], spec.rules.validate: set}
    any:
      spec.rules.*.subjects: set
      spec.rules.*.roles: set
      spec.rules.*.clusterRoles: set
      spec.rules.match.a*.subjects: set
      spec.rules.match.a*.roles: set
      spec.rules.match.a*.clusterRoles: set
      spec.rules.exclude.a*.subjects: set
      spec.rules.exclude.a*.roles: set
      spec.rules.exclude.a*.clusterRoles: set
    unless: {spec.rules.mutate.targets: set}
    message: it picks requests by <setting>, which a background scan does not have, so Kyverno's webhook refuses it
    advice: Set spec.background to false.
    fix: {spec.background: false}
    source: background
  - name: no-background-controller
    for: [ClusterPolicy, Policy]
    versions: ">=1.10"
    when: {addon kyverno/background: unset}
    any: {spec.rules.generate.kind: set, spec.rules.generate.cloneList.kinds: set, spec.rules.mutate.targets: set}
    severity: warning
    message: it generates or changes other objects, which is the work of Kyverno's background controller, and none runs
    advice: Set backgroundController.enabled to true in Kyverno's chart.
    source: generate
  - name: secrets-not-granted
    for: [ClusterPolicy, Policy]
    component: background
    versions: ">=1.13"
    with:
      own:
        objects: ClusterRole.rbac.authorization.k8s.io
        where: {"metadata.labels[app.kubernetes.io/component]": background-controller}
      added:
        objects: ClusterRole.rbac.authorization.k8s.io
        where: {"metadata.labels[rbac.kyverno.io/aggregate-to-background-controller]": "true"}
    when: {spec.rules.generate.kind: Secret, own: set}
    unless:
      own rules.resources: {matches: '^(secrets|\*)$'}
      added rules.resources: {matches: '^(secrets|\*)$'}
    severity: warning
    message: it generates Secrets, and since 1.13 Kyverno's background controller has no right to them, so the webhook refuses the policy
    advice: Add a ClusterRole for Secrets with the label rbac.kyverno.io/aggregate-to-background-controller=true.
    source: generate
