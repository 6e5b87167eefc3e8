apiVersion: profile.willrun/v1
kind: Operator
name: argo-rollouts
summary: The pods of each Rollout, the specs that its controller refuses, and its Services, workload and analysis templates.
sources:
  flags: argoproj/argo-rollouts at 9f8d111d8 (after v1.9.1), cmd/rollouts-controller/main.go
  validation: argoproj/argo-rollouts at 9f8d111d8 (after v1.9.1), rollout/controller.go and rollout/templateref.go
  spec: argoproj/argo-rollouts at 9f8d111d8, validation.go and validation_references.go in pkg/apis/rollouts/validation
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
  - name: ingress
    from: Rollout
    field: [spec.strategy.canary.trafficRouting.nginx.stableIngress, spec.strategy.canary.trafficRouting.alb.ingress]
    names: Ingress.networking.k8s.io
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

rules:
  - name: strategy
    for: Rollout
    when: {spec.strategy.canary: unset, spec.strategy.blueGreen: unset}
    message: it has neither a canary nor a blueGreen strategy, so the controller makes no pods
    advice: "Set spec.strategy. An empty canary, as in canary: {}, acts like a rolling update."
    source: spec
  - name: same-service
    for: Rollout
    any:
      spec.strategy.blueGreen.previewService: {is: <spec.strategy.blueGreen.activeService>}
      spec.strategy.canary.canaryService: {is: <spec.strategy.canary.stableService>}
    message: <setting> names the same Service as the stable pods use, so the controller refuses the spec
    advice: Make a second Service for the new pods.
    source: spec
  - name: routing-needs-services
    for: Rollout
    when:
      keys spec.strategy.canary.trafficRouting: [alb, ambassador, apisix, appMesh, nginx, smi, traefik]
    any: {spec.strategy.canary.canaryService: empty, spec.strategy.canary.stableService: empty}
    unless: {spec.strategy.canary.pingPong: set}
    message: it routes traffic and lacks <setting>, so the controller refuses the spec
    advice: Set both canaryService and stableService.
    source: spec
  - name: step-needs-routing
    for: Rollout
    when: {spec.strategy.canary.trafficRouting: unset}
    any:
      spec.strategy.canary.steps.setCanaryScale: set
      spec.strategy.canary.steps.setHeaderRoute: set
      spec.strategy.canary.steps.setMirrorRoute: set
      spec.strategy.canary.dynamicStableScale: true
    message: <setting> needs trafficRouting, so the controller refuses the spec
    advice: Add spec.strategy.canary.trafficRouting, or remove that setting.
    source: spec
  - name: template-and-reference
    for: Rollout
    when: {spec.workloadRef: set, spec.template.spec.containers: set}
    message: it has both a workloadRef and a pod template, so the controller refuses the spec
    advice: Remove spec.template.
    source: spec
  - name: ingress-misses-service
    for: Rollout
    when:
      Ingress.networking.k8s.io/<spec.strategy.canary.trafficRouting.nginx.stableIngress>: set
      Ingress.networking.k8s.io/<spec.strategy.canary.trafficRouting.nginx.stableIngress> spec.rules.http.paths.backend.service.name:
        none: <spec.strategy.canary.stableService>
    message: no rule of its stableIngress leads to its stableService, so the controller refuses the spec
    advice: Point the Ingress at the Service <spec.strategy.canary.stableService>.
    source: spec

pods:
  - name: replicas
    for: Rollout
    when: {spec.template.spec.containers: set}
    object:
      kind: Deployment
      metadata: {name: <metadata.name>}
      spec: {replicas: <spec.replicas|1>}
    copy: {template: spec.template, spec.selector: spec.selector}
    source: spec
