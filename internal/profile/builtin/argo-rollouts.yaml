apiVersion: profile.willrun/v1
kind: Operator
name: argo-rollouts
summary: The Services, workload and analysis templates of each Rollout.
sources:
  flags: argoproj/argo-rollouts at 9f8d111d8 (after v1.9.1), cmd/rollouts-controller/main.go
  validation: argoproj/argo-rollouts at 9f8d111d8 (after v1.9.1), rollout/controller.go and rollout/templateref.go
detect:
  kinds: [Deployment]
  image: argo-rollouts

group: argoproj.io
controller:
  kinds: [Rollout, Experiment, AnalysisRun]
  namespaces: "${flags.get('namespaced', 'false') == 'false' ? '' : flags.get('namespace', ns)}"
  alone: true
  class: ${flags.get('instance-id', '')}
  source: flags

references:
  - name: service
    from: Rollout
    field: spec.strategy.*.*Service
    names: Service
    effect: the controller takes its spec for invalid
    source: validation
  - name: workload
    from: Rollout
    field: spec.workloadRef
    names: Deployment.apps
    effect: it has no pod template
    source: validation
  - name: analysis
    from: Rollout
    field:
      - spec.strategy.blueGreen.*Analysis.templates.templateName
      - spec.strategy.canary.analysis.templates.templateName
      - spec.strategy.canary.steps.analysis.templates.templateName
    names: AnalysisTemplate
    unless:
      spec.strategy.*.*.templates.clusterScope: "true"
      spec.strategy.canary.steps.analysis.templates.clusterScope: "true"
    effect: the controller takes its spec for invalid
    source: validation
