given:
  Deployment istio-system/istiod:
    image: docker.io/istio/pilot:1.27.1
    env: {REVISION: default}
examples:
  - rule: subset-undefined
    given: {VirtualService shop/web: {spec: {http: [{route: [{destination: {host: web, subset: v2}}]}]}}}
    fails: {DestinationRule shop/web: {spec: {host: web, subsets: [{name: v1}]}}}
    passes: {DestinationRule shop/web: {spec: {host: web, subsets: [{name: v1}, {name: v2}]}}}
  - rule: https-without-tls
    given: {Gateway shop/public: {}}
    fails: {spec: {servers: [{port: {number: 443, protocol: HTTPS}}]}}
    passes: {spec: {servers: [{port: {number: 443, protocol: HTTPS}, tls: {mode: SIMPLE, credentialName: shop}}]}}
  - rule: ambient-without-cni
    given: {DaemonSet istio-system/ztunnel: {image: "docker.io/istio/ztunnel:1.27.1"}}
    fails: {}
    passes: {DaemonSet istio-system/istio-cni-node: {image: "docker.io/istio/install-cni:1.27.1"}}
  - rule: ambient-off
    given: {DaemonSet istio-system/ztunnel: {image: "docker.io/istio/ztunnel:1.27.1"}}
    fails: {}
    passes: {Deployment istio-system/istiod: {env: {PILOT_ENABLE_AMBIENT: "true"}}}
  - rule: cilium-removes-plugin
    given: {DaemonSet istio-system/istio-cni-node: {image: "docker.io/istio/install-cni:1.27.1"}}
    fails: {installed ConfigMap kube-system/cilium-config: {data: {cni-exclusive: "true"}}}
    passes: {installed ConfigMap kube-system/cilium-config: {data: {cni-exclusive: "false"}}}
