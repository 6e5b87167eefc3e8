given:
  Rollout shop/cart:
    spec:
      selector: {matchLabels: {app: cart}}
      template: {metadata: {labels: {app: cart}}, spec: {containers: [{name: cart, image: "registry.example/cart:1"}]}}
      strategy: {canary: {maxSurge: 1}}
  installed Deployment argo/argo-rollouts: {image: "quay.io/argoproj/argo-rollouts:v1.9.1"}
examples:
  - rule: strategy
    fails: {spec: {strategy: null}}
    passes: {}
  - rule: same-service
    fails: {spec: {strategy: {canary: {stableService: cart, canaryService: cart}}}}
    passes: {spec: {strategy: {canary: {stableService: cart, canaryService: cart-new}}}}
  - rule: routing-needs-services
    fails: {spec: {strategy: {canary: {trafficRouting: {nginx: {stableIngress: cart}}}}}}
    passes: {spec: {strategy: {canary: {trafficRouting: {istio: {destinationRule: {name: cart}}}}}}}
  - rule: step-needs-routing
    fails: {spec: {strategy: {canary: {steps: [{setCanaryScale: {replicas: 1}}]}}}}
    passes: {spec: {strategy: {canary: {steps: [{setWeight: 20}]}}}}
  - rule: template-and-reference
    fails: {spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: cart}}}
    passes: {spec: {template: null, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: cart}}}
  - rule: ingress-misses-service
    given:
      Rollout shop/cart: {spec: {strategy: {canary: {canaryService: new, trafficRouting: {nginx: {stableIngress: cart}}}}}}
      Ingress.networking.k8s.io shop/cart:
        spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}}]}
    fails: {spec: {strategy: {canary: {stableService: cart-stable}}}}
    passes: {spec: {strategy: {canary: {stableService: cart}}}}
  - pods: replicas
    fails: {spec: {template: {spec: {nodeSelector: {pool: missing}}}}}
    passes: {}
