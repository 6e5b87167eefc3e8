given:
  Deployment edge/gateway: {image: auto}
examples:
  - rule: no-injector
    fails: {}
    passes: {installed Deployment istio-system/istiod: {image: "docker.io/istio/pilot:1.27.1"}}
  - rule: injection-disabled
    fails: {installed Namespace edge: {labels: {istio-injection: disabled}}}
    passes: {}
