given:
  Ingress.networking.k8s.io shop/web:
    spec:
      ingressClassName: nginx
      rules:
        - host: shop.example.com
          http: {paths: [{path: /, pathType: Prefix, backend: &web {service: {name: web, port: {number: 80}}}}]}
  Deployment edge/controller:
    image: registry.k8s.io/ingress-nginx/controller:v1.13.3
    args: [/nginx-ingress-controller, --configmap=$(POD_NAMESPACE)/settings, "--validating-webhook=:8443"]
    container: {env: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]}
  ConfigMap edge/settings: {data: {}}
  IngressClass.networking.k8s.io nginx: {spec: {controller: k8s.io/ingress-nginx}}
examples:
  - rule: snippets-off
    given: {annotations: {nginx.ingress.kubernetes.io/configuration-snippet: "expires 1h;"}}
    fails: {}
    passes: {ConfigMap edge/settings: {data: {allow-snippet-annotations: "true"}}}
  - rule: snippets-off
    given: {annotations: {nginx.ingress.kubernetes.io/server-snippet: "expires 1h;"}}
    fails: {}
    passes: {spec: {ingressClassName: other}}
  - rule: snippets-too-risky
    given: {annotations: {nginx.ingress.kubernetes.io/configuration-snippet: "expires 1h;"}}
    fails: {ConfigMap edge/settings: {data: {allow-snippet-annotations: "true"}}}
    passes: {ConfigMap edge/settings: {data: {allow-snippet-annotations: "true", annotations-risk-level: Critical}}}
  - rule: pattern-in-plain-path
    fails: {spec: {rules: [{http: {paths: [{path: "/api(/|$)(.*)", pathType: Prefix, backend: *web}]}}]}}
    passes: {spec: {rules: [{http: {paths: [{path: "/api(/|$)(.*)", pathType: ImplementationSpecific, backend: *web}]}}]}}
  - rule: dot-in-plain-path
    given: {spec: {rules: [{http: {paths: [{path: /robots.txt, pathType: Exact, backend: *web}]}}]}}
    fails: {Deployment edge/controller: {tag: v1.12.1}}
    passes: {}
  - rule: rewrite-without-group
    fails: {annotations: {nginx.ingress.kubernetes.io/rewrite-target: /$2}}
    passes: {annotations: {nginx.ingress.kubernetes.io/rewrite-target: /}}
  - rule: path-taken
    fails:
      installed Ingress.networking.k8s.io old/site:
        spec: {ingressClassName: nginx, rules: [{host: shop.example.com, http: {paths: [{path: /, pathType: Prefix, backend: *web}]}}]}
    passes:
      installed Ingress.networking.k8s.io old/site:
        spec: {ingressClassName: nginx, rules: [{host: shop.example.com, http: {paths: [{path: /old, pathType: Prefix, backend: *web}]}}]}
  - rule: published-service-missing
    given: {Deployment edge/controller: {args: [--publish-service=$(POD_NAMESPACE)/controller]}}
    fails: {}
    passes: {Service edge/controller: {spec: {ports: [{port: 80}]}}}
  - rule: default-backend-missing
    given: {Deployment edge/controller: {args: [--default-backend-service=edge/errors]}}
    fails: {}
    passes: {Service edge/errors: {spec: {ports: [{port: 80}]}}}
  - rule: two-addresses
    fails: {Deployment edge/controller: {args: [--publish-service=edge/controller, --publish-status-address=localhost]}}
    passes: {Deployment edge/controller: {args: [--publish-status-address=localhost]}}
  - rule: two-scopes
    fails: {Deployment edge/controller: {args: [--watch-namespace=shop, --watch-namespace-selector=team=shop]}}
    passes: {Deployment edge/controller: {args: [--watch-namespace=shop]}}
  - {rule: kubernetes-too-new, fails: {Deployment edge/controller: {tag: v0.47.0}}, passes: {}}
  - rule: capability-dropped
    fails: {Deployment edge/controller: {container: {securityContext: {capabilities: {drop: [ALL]}}}}}
    passes: {Deployment edge/controller: {container: {securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}}}
  - rule: endpoint-slices
    given:
      ClusterRole.rbac.authorization.k8s.io addon: {}
      ClusterRoleBinding.rbac.authorization.k8s.io addon:
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: addon}
        subjects: [{kind: ServiceAccount, name: default, namespace: edge}]
    fails: {rules: [{apiGroups: [""], resources: [endpoints], verbs: [list, watch]}]}
    passes: {rules: [{apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}]}
