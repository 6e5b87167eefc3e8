apiVersion: profile.willrun/v1
kind: Operator
name: envoy-gateway
summary: The CRDs that Envoy Gateway needs at start, and resources that work only once a feature is turned on.
sources:
  watches: envoyproxy/gateway, releases 1.2 to 1.9, internal/provider/kubernetes/controller.go
  features: envoyproxy/gateway at v1.9.0, internal/gatewayapi (backend.go, envoypatchpolicy.go and backendtrafficpolicy.go)
detect:
  kinds: [Deployment]
  image: gateway
  repository: envoyproxy
files:
  config: {flag: config-path}

group: gateway.envoyproxy.io
references:
  - name: proxy-settings
    from: GatewayClass.gateway.networking.k8s.io
    field: spec.parametersRef
    names: EnvoyProxy
    when: {spec.parametersRef.kind: EnvoyProxy}
    effect: Envoy Gateway does not accept the class
    source: watches

rules:
  - name: gateway-crds-missing
    versions: ">=1"
    when: {flag config-path: set, api gateway.networking.k8s.io/v1/Gateway: unset}
    message: the cluster does not serve version v1 of the Gateway API, so Envoy Gateway exits at start
    advice: Apply the CRDs of the Gateway API first.
    source: watches
  - name: gateway-crds-too-old
    versions: ">=1.8 <1.9"
    when: {flag config-path: set, api gateway.networking.k8s.io/v1/Gateway: set}
    any:
      api gateway.networking.k8s.io/v1/TLSRoute: unset
      api gateway.networking.k8s.io/v1/ListenerSet: unset
    message: Envoy Gateway <version> watches version v1 of TLSRoute and ListenerSet, which the cluster does not serve, so it exits at start
    advice: Upgrade the CRDs of the Gateway API to 1.5 first. Helm does not upgrade them.
    source: watches
  - name: backends-off
    for: Backend
    when: {config extensionApis.enableBackend: {none: true}}
    message: Envoy Gateway has the Backend API off, so no route can use it
    advice: Set config.envoyGateway.extensionApis.enableBackend to true in Envoy Gateway's chart.
    source: features
  - name: patches-off
    for: EnvoyPatchPolicy
    when: {config extensionApis.enableEnvoyPatchPolicy: {none: true}}
    message: Envoy Gateway has EnvoyPatchPolicy off, so it has no effect
    advice: Set config.envoyGateway.extensionApis.enableEnvoyPatchPolicy to true in Envoy Gateway's chart.
    source: features
  - name: rate-limit-off
    for: BackendTrafficPolicy
    when: {spec.rateLimit.global: set, config rateLimit.backend: unset}
    message: it has a global rate limit and Envoy Gateway has no backend for that, so the policy is not accepted
    advice: Set config.envoyGateway.rateLimit.backend to a Redis, or use a local limit.
    source: features
