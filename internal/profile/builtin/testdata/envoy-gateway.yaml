given:
  Deployment edge/envoy-gateway:
    image: docker.io/envoyproxy/gateway:v1.5.0
    args: [server, --config-path=/config/g.yaml]
    files: {/config/g.yaml: {kind: EnvoyGateway}}
examples:
  - {rule: gateway-crds-missing, fails: {}, passes: {apis: [Gateway.gateway.networking.k8s.io]}}
  - {rule: gateway-crds-too-old, given: {apis: [Gateway.gateway.networking.k8s.io]}, fails: {tag: v1.8.0}, passes: {}}
  - rule: backends-off
    given: {Backend shop/outside: {spec: {}}}
    fails: {}
    passes: {Deployment edge/envoy-gateway: {files: {/config/g.yaml: {extensionApis: {enableBackend: true}}}}}
  - rule: patches-off
    given: {EnvoyPatchPolicy shop/patch: {spec: {}}}
    fails: {}
    passes: {Deployment edge/envoy-gateway: {files: {/config/g.yaml: {extensionApis: {enableEnvoyPatchPolicy: true}}}}}
  - rule: rate-limit-off
    given: {BackendTrafficPolicy shop/limit: {spec: {rateLimit: {global: {rules: []}}}}}
    fails: {}
    passes: {Deployment edge/envoy-gateway: {files: {/config/g.yaml: {rateLimit: {backend: {type: Redis}}}}}}
  - rule: proxy-settings
    given:
      GatewayClass.gateway.networking.k8s.io public:
        spec: {parametersRef: {group: gateway.envoyproxy.io, kind: EnvoyProxy, name: public, namespace: edge}}
    fails: {EnvoyProxy shop/public: {spec: {}}}
    passes: {EnvoyProxy edge/public: {spec: {}}}
