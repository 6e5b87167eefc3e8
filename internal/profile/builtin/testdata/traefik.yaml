given:
  Deployment edge/traefik:
    image: traefik:v3.7.1
    args: ["--entryPoints.web.address=:8000", --providers.kubernetescrd]
examples:
  - {rule: dropped-in-3, given: {args: [--tracing.jaeger=true]}, fails: {}, passes: {tag: v2.11.0}}
  - rule: old-group
    given: {IngressRoute.traefik.containo.us shop/web: {spec: {}}}
    fails: {}
    passes: {Deployment edge/traefik: {tag: v2.11.0}}
  - rule: new-crds-missing
    fails: {apis: [IngressRoute.traefik.containo.us]}
    passes: {apis: [IngressRoute.traefik.containo.us, IngressRoute.traefik.io]}
  - rule: gateway-crds-missing
    given: {args: [--providers.kubernetesgateway]}
    fails: {}
    passes: {apis: [Gateway.gateway.networking.k8s.io, HTTPRoute.gateway.networking.k8s.io]}
  - rule: gateway-crds-older-than-1-4
    given: {args: [--providers.kubernetesgateway], apis: [HTTPRoute.gateway.networking.k8s.io]}
    fails: {}
    passes: {tag: v3.5.0}
  - rule: gateway-crds-older-than-1-5
    given: {args: [--providers.kubernetesgateway], apis: [BackendTLSPolicy.gateway.networking.k8s.io]}
    fails: {}
    passes: {tag: v3.6.0}
  - rule: old-rule-syntax
    given: {IngressRoute shop/web: {}}
    fails: {spec: {routes: [{match: "Host(`a.example.com`, `b.example.com`)"}]}}
    passes: {spec: {routes: [{match: "Host(`a.example.com`) || Host(`b.example.com`)"}]}}
  - rule: entry-point-unknown
    given: {IngressRoute shop/web: {}}
    fails: {spec: {entryPoints: [http]}}
    passes: {spec: {entryPoints: [web]}}
  - rule: resolver-unknown
    given: {IngressRoute shop/web: {spec: {tls: {certResolver: public}}}}
    fails: {}
    passes:
      Deployment edge/traefik: {args: ["--entryPoints.web.address=:8000", --certificatesresolvers.public.acme.tlschallenge]}
  - rule: other-namespace
    given: {IngressRoute shop/web: {}}
    fails: {spec: {routes: [{middlewares: [{name: login, namespace: edge}]}]}}
    passes: {spec: {routes: [{middlewares: [{name: login, namespace: shop}]}]}}
  - rule: acme-file-too-open
    given:
      args: [--certificatesresolvers.public.acme.storage=/data/acme.json]
      pod: {securityContext: {fsGroup: 65532}, volumes: [{name: data, persistentVolumeClaim: {claimName: traefik}}]}
    fails: {}
    passes: {pod: {securityContext: {fsGroupChangePolicy: OnRootMismatch}}}
  - rule: low-port-on-host
    given: {pod: {hostNetwork: true, securityContext: {runAsUser: 65532}}}
    fails: {args: ["--entryPoints.web.address=:80/tcp"]}
    passes: {}
  - rule: endpoint-slices
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: edge}]
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [list, watch]}]}
    passes: {rules: [{apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}]}
