given:
  Deployment dns/external-dns:
    image: registry.k8s.io/external-dns/external-dns:v0.22.0
    args: [--provider=aws, --source=service, --policy=sync]
examples:
  - {rule: provider-gone-in-15, given: {args: [--provider=infoblox]}, fails: {}, passes: {tag: v0.14.2}}
  - {rule: provider-gone-in-18, given: {args: [--provider=designate]}, fails: {}, passes: {tag: v0.16.1}}
  - {rule: provider-gone-in-21, given: {args: [--provider=digitalocean]}, fails: {}, passes: {tag: v0.20.0}}
  - {rule: provider-gone-in-22, given: {args: [--provider=transip]}, fails: {}, passes: {tag: v0.21.0}}
  - {rule: flag-gone-in-19, given: {args: [--traefik-disable-legacy]}, fails: {}, passes: {tag: v0.18.0}}
  - {rule: flag-gone-in-22, given: {args: [--pihole-api-version=6]}, fails: {}, passes: {tag: v0.21.0}}
  - {rule: policy-missing, fails: {args: [--provider=aws]}, passes: {}}
  - rule: annotation-prefix
    given: {Service shop/web: {annotations: {external-dns.alpha.kubernetes.io/hostname: shop.example.com}, spec: {ports: [{port: 80}]}}}
    fails: {}
    passes: {Deployment dns/external-dns: {tag: v0.21.0}}
  - {rule: switch-with-value, fails: {args: [--cloudflare-proxied=true]}, passes: {args: [--cloudflare-proxied]}}
  - {rule: flag-repeated, fails: {args: [--policy=upsert-only, --policy=sync]}, passes: {args: [--source=service, --source=ingress]}}
  - {rule: prefix-and-suffix, fails: {args: [--txt-prefix=a-, --txt-suffix=-b]}, passes: {args: [--txt-prefix=a-]}}
  - {rule: endpoint-crd-missing, given: {args: [--source=crd]}, fails: {}, passes: {apis: [DNSEndpoint.externaldns.k8s.io]}}
  - rule: gateway-crds-missing
    given: {args: [--source=gateway-httproute]}
    fails: {}
    passes: {apis: [Gateway.gateway.networking.k8s.io]}
  - rule: route-crd-missing
    given: {apis: [Gateway.gateway.networking.k8s.io]}
    fails: {args: [--source=gateway-httproute, --source=gateway-tcproute]}
    passes: {args: [--source=gateway-httproute]}
  - {rule: istio-crds-missing, given: {args: [--source=istio-gateway]}, fails: {}, passes: {apis: [Gateway.networking.istio.io]}}
  - rule: old-traefik-crds-missing
    given: {tag: v0.17.0}
    fails: {args: [--source=traefik-proxy]}
    passes: {args: [--source=traefik-proxy, --traefik-disable-legacy]}
  - {rule: cloudflare-token-missing, given: {args: [--provider=cloudflare]}, fails: {}, passes: {env: {CF_API_TOKEN: example}}}
  - {rule: azure-file-missing, given: {args: [--provider=azure]}, fails: {}, passes: {files: {/etc/kubernetes/azure.json: "{}"}}}
  - rule: services
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: dns}]
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [list, watch]}]}
    passes: {rules: [{apiGroups: [""], resources: [services], verbs: [list, watch]}]}
  - rule: endpoint-slices
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: dns}]
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [list, watch]}]}
    passes: {rules: [{apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}]}
  - rule: ingresses
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: dns}]
      Deployment dns/external-dns: {args: [--source=ingress]}
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [list, watch]}]}
    passes: {rules: [{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}]}
  - rule: routes
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: dns}]
      Deployment dns/external-dns: {args: [--source=gateway-httproute]}
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [list, watch]}]}
    passes: {rules: [{apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [list, watch]}]}
