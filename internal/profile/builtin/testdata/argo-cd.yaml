given:
  ConfigMap argocd/argocd-cm: {labels: {app.kubernetes.io/part-of: argocd}}
  Deployment argocd/argocd-server: {image: "quay.io/argoproj/argocd:v3.0.6", args: [/usr/local/bin/argocd-server]}
examples:
  - rule: redirect-loop
    given: &ingress
      Ingress.networking.k8s.io argocd/ui:
        spec:
          ingressClassName: nginx
          rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: argocd-server, port: {number: 443}}}}]}}]
    fails: {}
    passes: {annotations: &https {nginx.ingress.kubernetes.io/backend-protocol: HTTPS}}
  - rule: tls-to-plain-server
    given: *ingress
    fails: {annotations: *https, Deployment argocd/argocd-server: &insecure {env: {ARGOCD_SERVER_INSECURE: "true"}}}
    passes: {Deployment argocd/argocd-server: *insecure}
  - {rule: label-missing, fails: {labels: null}, passes: {}}
  - rule: repositories-moved
    fails: {data: {repositories: "[]"}}
    passes: {data: {repositories: "[]"}, Deployment argocd/argocd-server: {tag: v2.14.11}}
  - rule: plugins-moved
    fails: {data: {configManagementPlugins: "[]"}}
    passes: {data: {configManagementPlugins: "[]"}, Deployment argocd/argocd-server: {tag: v2.7.0}}
  - rule: dex-needs-url
    fails: {data: {dex.config: "connectors: [{type: github}]"}}
    passes: {data: {dex.config: "connectors: [{type: github}]", url: "https://argo.example"}}
  - rule: policy-invalid
    fails: {ConfigMap argocd/argocd-rbac-cm: {data: {policy.csv: "p, role:dev, applications, get, */*\n"}}}
    passes: {ConfigMap argocd/argocd-rbac-cm: {data: {policy.csv: "p, role:dev, applications, get, */*, allow\ng, devs, role:dev\n"}}}
  - rule: shards-without-pods
    given:
      StatefulSet argocd/controller:
        image: quay.io/argoproj/argocd:v3.0.6
        args: [argocd-application-controller]
        env: {ARGOCD_CONTROLLER_REPLICAS: "2"}
    fails: {replicas: 1}
    passes: {replicas: 2}
