apiVersion: profile.willrun/v1
kind: Operator
name: traefik
summary: The Services, middlewares and TLS Secret of each IngressRoute.
sources:
  routes: traefik/traefik at 00fdfa518, pkg/provider/kubernetes/crd/kubernetes_http.go
detect:
  kinds: [Deployment, DaemonSet]
  image: traefik|mirrored-library-traefik

group: traefik.io
# Which namespaces it watches may be in a file, which is not read.
controller: {kinds: "*", source: routes}

# A name with an @ is of another provider than Kubernetes.
references:
  - name: service
    from: IngressRoute
    field: spec.routes.services
    names: [Service, TraefikService]
    ports: port
    ignore: "*@*"
    effect: Traefik drops the route
    source: routes
  - name: middleware
    from: IngressRoute
    field: spec.routes.middlewares
    names: Middleware
    ignore: "*@*"
    effect: Traefik drops the route
    source: routes
  - name: tls
    from: IngressRoute
    field: spec.tls.secretName
    names: Secret
    effect: Traefik serves another certificate
    severity: warning
    source: routes
