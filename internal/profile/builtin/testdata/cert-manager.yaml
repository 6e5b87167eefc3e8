given:
  Deployment cert-manager/cert-manager: {image: "quay.io/jetstack/cert-manager-controller:v1.18.2"}
examples:
  - rule: crds-missing
    given:
      Deployment cert-manager/cainjector: {image: "quay.io/jetstack/cert-manager-cainjector:v1.18.2"}
    fails: {}
    passes: {apis: [Certificate.cert-manager.io]}
  - rule: lock-on-autopilot
    fails: {platform: gke-autopilot}
    passes: {platform: gke-autopilot, args: [--leader-election-namespace=cert-manager]}
  - rule: lock-role-moved
    fails: {"Role.rbac.authorization.k8s.io cert-manager/cert-manager:leaderelection": {}}
    passes: {"Role.rbac.authorization.k8s.io kube-system/cert-manager:leaderelection": {}}
  - rule: gateway-crds-missing
    fails: {args: [--config=/c/config.yaml], files: {/c/config.yaml: {enableGatewayAPI: true}}}
    passes: {args: [--enable-gateway-api], apis: [Gateway.gateway.networking.k8s.io]}
  - rule: gateways-off
    fails: {Gateway.gateway.networking.k8s.io shop/public: &gateway {annotations: {cert-manager.io/issuer: ca}}}
    passes: {Gateway.gateway.networking.k8s.io shop/public: *gateway, args: [--enable-gateway-api]}
  - rule: tls-incomplete
    given: &ingress
      Ingress.networking.k8s.io shop/cart:
        annotations: {cert-manager.io/cluster-issuer: public}
        spec: {tls: [{hosts: [shop.example], secretName: shop}], rules: [{host: shop.example}]}
      ClusterIssuer public: &public
        spec: {acme: {server: "https://acme-v02.api.letsencrypt.org/directory", solvers: [{http01: {ingress: {class: nginx}}}]}}
    fails: {spec: {tls: [{hosts: [shop.example]}]}}
    passes: {}
  - {rule: two-issuer-annotations, given: *ingress, fails: {annotations: {cert-manager.io/issuer: public}}, passes: {}}
  - rule: old-annotation
    given: *ingress
    fails: {annotations: {cert-manager.io/cluster-issuer: null, certmanager.k8s.io/cluster-issuer: public}}
    passes: {}
  - rule: wildcard-needs-dns
    given: *ingress
    fails: {spec: {tls: &wildcard [{hosts: ["*.shop.example"], secretName: shop}]}}
    passes: {spec: {tls: *wildcard}, ClusterIssuer public: {spec: {acme: {solvers: [{dns01: {route53: {region: eu-west-1}}}]}}}}
  - rule: wildcard-needs-dns
    given: &certificate
      Certificate shop/cart: {spec: {secretName: cart, dnsNames: [shop.example], issuerRef: {name: public, kind: ClusterIssuer}}}
      ClusterIssuer public: *public
    fails: {spec: {dnsNames: ["*.shop.example"]}}
    passes: {}
  - {rule: no-solver, given: &issuer {ClusterIssuer public: *public}, fails: {spec: {acme: {solvers: null}}}, passes: {}}
  - rule: solver-class-twice
    given: *issuer
    fails: {spec: {acme: {solvers: [{http01: {ingress: {class: nginx, ingressClassName: nginx}}}]}}}
    passes: {}
  - rule: common-name-long
    given: *certificate
    fails: {spec: {commonName: the-cart-of-the-shop.the-second-region-in-europe.production.shop.example}}
    passes: {spec: {commonName: shop.example}}
  - rule: renews-before-it-starts
    given: *certificate
    fails: {spec: {duration: 24h, renewBefore: 360h}}
    passes: {spec: {renewBefore: 360h}}
  - rule: secret-shared
    given: *certificate
    fails: {Certificate shop/copy: {spec: {secretName: cart}}}
    passes: {Certificate shop/copy: {spec: {secretName: copy}}}
  - rule: wildcard-needs-own-dns
    given:
      Certificate shop/cart: {spec: {secretName: cart, dnsNames: [shop.example], issuerRef: {name: public}}}
      Issuer shop/public: *public
    fails: {spec: {dnsNames: ["*.shop.example"]}}
    passes: {}
