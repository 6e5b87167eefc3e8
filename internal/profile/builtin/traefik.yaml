apiVersion: profile.willrun/v1
kind: Operator
name: traefik
summary: What each IngressRoute names, the CRDs that its providers need, and what Traefik 3 has dropped.
sources:
  routes: traefik/traefik at 00fdfa518, pkg/provider/kubernetes/crd/kubernetes_http.go
  dropped: traefik/traefik at v3.7.9, pkg/cli/deprecation.go and pkg/muxer/http/matcher.go
  clients: traefik/traefik, releases 2.9 to 3.7, client.go in pkg/provider/kubernetes/crd and pkg/provider/kubernetes/gateway
  acme: traefik/traefik-helm-chart issues 164, 396 and 847
  ports: traefik/traefik-helm-chart, the example of privileged ports on the host's network in EXAMPLES.md
# Of the other arguments, the expressions need only the names.
reads: {flags: [entry*oints.*.address]}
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

# Traefik takes a flag's name in any case, so a * stands where a capital is usual.
rules:
  - name: dropped-in-3
    versions: ">=3"
    any:
      flag pilot*: set
      flag experimental.http3: set
      flag metrics.influxdb: set
      flag metrics.influxdb.*: set
      flag providers.marathon*: set
      flag providers.rancher*: set
      flag tracing.datadog*: set
      flag tracing.elastic*: set
      flag tracing.haystack*: set
      flag tracing.instana*: set
      flag tracing.jaeger*: set
      flag tracing.span*imit: set
      flag tracing.zipkin*: set
    message: Traefik 3 no longer has <setting>, so it exits at start
    advice: Remove it. Traces now go out with --tracing.otlp.
    source: dropped
  - name: old-group
    for: [IngressRoute.traefik.containo.us, IngressRouteTCP.traefik.containo.us, Middleware.traefik.containo.us]
    when: {addon traefik: ">=3"}
    unless: {addon traefik: "<3"}
    message: Traefik 3 does not read the group traefik.containo.us, so it has no effect
    advice: Change its apiVersion to traefik.io/v1alpha1.
    source: clients
  - name: new-crds-missing
    versions: ">=2.10"
    when:
      flag providers.kubernetescrd: true
      api IngressRoute.traefik.containo.us: set
      api IngressRoute.traefik.io: unset
    message: >-
      the cluster has only the CRDs of traefik.containo.us, and Traefik <version> waits for those of traefik.io, so it serves no
      IngressRoute
    advice: Apply the new CRDs first. Helm does not upgrade them.
    source: clients
  - name: gateway-crds-missing
    versions: ">=3"
    when:
      flag providers.kubernetesgateway: true
    any:
      api gateway.networking.k8s.io/v1/Gateway: unset
      api gateway.networking.k8s.io/v1/HTTPRoute: unset
    message: its Gateway provider is on and the cluster does not serve version v1 of the Gateway API, so the provider never starts
    advice: Apply the CRDs of the Gateway API first, or turn the provider off.
    helm: providers.kubernetesGateway.enabled
    source: clients
  - name: gateway-crds-older-than-1-4
    versions: ">=3.6"
    when:
      flag providers.kubernetesgateway: true
      api gateway.networking.k8s.io/v1/HTTPRoute: set
      api gateway.networking.k8s.io/v1/BackendTLSPolicy: unset
    message: its Gateway provider waits for version v1 of BackendTLSPolicy, which the cluster does not serve, so it serves no route
    advice: Upgrade the CRDs of the Gateway API first.
    source: clients
  - name: gateway-crds-older-than-1-5
    versions: ">=3.7"
    when:
      flag providers.kubernetesgateway: true
      api gateway.networking.k8s.io/v1/BackendTLSPolicy: set
      api gateway.networking.k8s.io/v1/TLSRoute: unset
    message: its Gateway provider waits for version v1 of TLSRoute, which the cluster does not serve, so it serves no route
    advice: Upgrade the CRDs of the Gateway API to 1.5 first.
    source: clients
  - name: old-rule-syntax
    for: IngressRoute
    versions: ">=3"
    each: spec.routes
    when:
      addon traefik: set
    unless:
      item syntax: v2
      flag core.default*yntax: v2
      flag config*ile: set
      addon traefik: "<3"
    # A route may match on a credential, and a plain subject would have a snapshot keep it.
    cel: >-
      ${item.get('match', '').matches('(Headers|HeadersRegexp|HostHeader)[(]|HostRegexp[(]`[^`]*[{][a-z]+[:}]|' +
      '(Host|Path|PathPrefix|Method|ClientIP)[(]`[^`]*` *,')}
    message: the match of a route is in the syntax of Traefik 2, so Traefik 3 does not serve it
    advice: Give each matcher one value and join them with ||, use Header for Headers, and give HostRegexp a plain regular expression.
    source: dropped
  - name: entry-point-unknown
    for: IngressRoute
    when: {count addon traefik: 1, spec.entryPoints: set, flag entry*oints.*.address: set}
    unless: {flag config*ile: set, env TRAEFIK_ENTRYPOINTS_*: set, spec.entryPoints: traefik}
    cel: >-
      ${!object.spec.entryPoints.exists(name, container.get('args', []).exists(arg,
      arg.lowerAscii().startsWith('--entrypoints.' + name.lowerAscii() + '.')))}
    message: Traefik has none of its entry points, so it does not serve the route
    advice: Name an entry point that Traefik has. Those of the chart are web and websecure.
    source: routes
  - name: resolver-unknown
    for: IngressRoute
    when: {count addon traefik: 1, spec.tls.certResolver: {matches: .}, flag entry*oints.*.address: set}
    unless: {flag config*ile: set, env TRAEFIK_CERTIFICATESRESOLVERS_*: set}
    cel: >-
      ${!container.get('args', []).exists(arg,
      arg.lowerAscii().startsWith('--certificatesresolvers.' + object.spec.tls.certResolver.lowerAscii() + '.'))}
    severity: warning
    message: Traefik has no certificate resolver <spec.tls.certResolver>, so it serves its default certificate
    advice: Configure that resolver, or name a Secret in spec.tls.secretName.
    source: routes
  - name: other-namespace
    for: IngressRoute
    versions: ">=2.5"
    when: {flag providers.kubernetescrd: true, count addon traefik: 1}
    any:
      spec.routes.middlewares.namespace: {matches: ., not: <metadata.namespace>}
      spec.routes.services.namespace: {matches: ., not: <metadata.namespace>}
    unless:
      flag providers.kubernetes*.allow*amespace: true
      spec.routes.middlewares.name: "*@*"
    message: it names an object of another namespace and Traefik does not allow that, so it drops the route
    advice: Put the object in the route's namespace, or set providers.kubernetesCRD.allowCrossNamespace to true.
    source: routes
  - name: acme-file-too-open
    when:
      flag certificates*esolvers.*.acme.storage: /data/*
      pod volumes[name=data].persistentVolumeClaim: set
      pod securityContext.fsGroup: set
      pod securityContext.fsGroupChangePolicy: [unset, Always]
      pod initContainers: unset
    severity: warning
    message: at each restart fsGroup gives acme.json the mode 660, and Traefik then skips the resolver
    advice: Set podSecurityContext.fsGroupChangePolicy to OnRootMismatch.
    helm: podSecurityContext.fsGroupChangePolicy
    fix: {pod securityContext.fsGroupChangePolicy: OnRootMismatch}
    source: acme
  - name: low-port-on-host
    when:
      pod hostNetwork: true
      flag entry*oints.*.address: {matches: ':(80|443)(/|$)'}
    any:
      pod securityContext.runAsUser: {above: 0}
      container securityContext.runAsUser: {above: 0}
    unless: {container securityContext.runAsUser: 0, pod initContainers: set}
    severity: warning
    message: it listens on port 80 or 443 of the host's network and is not root, which most nodes forbid, so it exits at start
    advice: Use hostPort without hostNetwork, or lower net.ipv4.ip_unprivileged_port_start on the nodes.
    source: ports

rights:
  - name: endpoint-slices
    versions: ">=3.1"
    when: {spec.template.spec.containers.args: ["--providers.kubernetes[ciCI]*"]}
    unless: {spec.template.spec.containers.args: ["--providers.kubernetes*.namespaces=*"]}
    verbs: [list, watch]
    resources: endpointslices.discovery.k8s.io
    effect: it serves no route
    source: clients
