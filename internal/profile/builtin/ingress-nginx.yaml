apiVersion: profile.willrun/v1
kind: Operator
name: ingress-nginx
summary: Annotations and paths that it refuses in an Ingress, flags with which it exits, and two controllers of one class.
sources:
  flags: kubernetes/ingress-nginx, the chart's templates/_params.tpl and controller.ingressClassResource in its values.yaml
  start: kubernetes/ingress-nginx at controller-v1.15.1, cmd/nginx/main.go, pkg/flags/flags.go and rootfs/Dockerfile
  admission: >-
    kubernetes/ingress-nginx, releases 1.9.0 to 1.15.1: CheckIngress in internal/ingress/controller/controller.go, the defaults in
    internal/ingress/controller/config/config.go, and internal/ingress/inspector
  rewrite: kubernetes/ingress-nginx at controller-v1.15.1, docs/examples/rewrite/README.md
  store: kubernetes/ingress-nginx at controller-v1.3.1 and controller-v1.4.0, internal/ingress/controller/store/store.go
reads: {flags: [/nginx-ingress-controller]}
detect:
  kinds: [Deployment, DaemonSet]
  image: controller|controller-chroot
  when: ${container.image.contains('ingress-nginx')}
versions: ">=1"

controller:
  namespaces: ${flags.get('watch-namespace', '')}
  alone: true
  class: ${flags.get('controller-class', 'k8s.io/ingress-nginx')} ${flags.get('watch-namespace-selector', '')}
  source: flags

rules:
  - name: snippets-off
    for: Ingress.networking.k8s.io
    when:
      metadata.annotations[nginx.ingress.kubernetes.io/*-snippet]: set
      ConfigMap/<flag configmap> allow-snippet-annotations: {none: true}
      flag configmap: set
    any: &ofItsClass
      IngressClass.networking.k8s.io/<spec.ingressClassName> spec.controller: <flag controller-class|k8s.io/ingress-nginx>
      metadata.annotations[kubernetes.io/ingress.class]: <flag ingress-class|nginx>
    versions: ">=1.9.1"
    message: it has a snippet annotation and the controller does not allow snippets, so the controller refuses it
    advice: >-
      Use the annotations that do the same without a snippet. Or, if you trust all who write an Ingress, set allow-snippet-annotations
      to true and annotations-risk-level to Critical.
    source: admission
  - name: snippets-too-risky
    for: Ingress.networking.k8s.io
    versions: ">=1.12"
    when:
      metadata.annotations[nginx.ingress.kubernetes.io/*-snippet]: set
      ConfigMap/<flag configmap> allow-snippet-annotations: true
      ConfigMap/<flag configmap> annotations-risk-level: {none: [Critical, critical]}
    any: *ofItsClass
    message: since 1.12 a snippet annotation also needs annotations-risk-level Critical, so the controller refuses it
    advice: Remove the snippet, or set annotations-risk-level to Critical in the controller's ConfigMap.
    source: admission
  - name: pattern-in-plain-path
    for: Ingress.networking.k8s.io
    versions: ">=1.12"
    each: spec.rules.http.paths
    when:
      item pathType: [Prefix, Exact]
      item path: {matches: '[^A-Za-z0-9._/-]'}
      flag validating-webhook: set
    any: *ofItsClass
    unless: {ConfigMap/<flag configmap> strict-validate-path-type: false}
    message: the path <item path> has the type <item pathType>, which allows no pattern, so the controller's webhook refuses it
    advice: Set its pathType to ImplementationSpecific.
    fix: {item pathType: ImplementationSpecific}
    source: admission
  - name: dot-in-plain-path
    for: Ingress.networking.k8s.io
    versions: ">=1.12.0 <1.12.6 || >=1.13.0 <1.13.2"
    each: spec.rules.http.paths
    when:
      item pathType: [Prefix, Exact]
      item path: {matches: '^[A-Za-z0-9_/-]*\.[A-Za-z0-9._/-]*$'}
      flag validating-webhook: set
    any: *ofItsClass
    unless: {ConfigMap/<flag configmap> strict-validate-path-type: false}
    message: the webhook of ingress-nginx <version> refuses the dot in the path <item path>
    advice: Upgrade the controller to 1.12.6 or 1.13.2, or set the pathType to ImplementationSpecific.
    source: admission
  - name: rewrite-without-group
    for: Ingress.networking.k8s.io
    when:
      metadata.annotations[nginx.ingress.kubernetes.io/rewrite-target]: {matches: '\$[1-9]'}
      spec.rules.http.paths.path: {none: "*(*"}
    any: *ofItsClass
    severity: warning
    message: its rewrite-target uses a capture group that none of its paths has, so every request goes to the same path
    advice: Write the path with groups, such as /app(/|$)(.*) for /$2.
    source: rewrite
  - name: path-taken
    for: Ingress.networking.k8s.io
    with:
      others:
        objects: Ingress.networking.k8s.io
        where:
          metadata.name: {not: <metadata.name>}
          spec.ingressClassName: <spec.ingressClassName>
          metadata.annotations[nginx.ingress.kubernetes.io/canary]: unset
          spec.rules[0].host: <spec.rules[0].host>
          spec.rules[0].http.paths.path: <spec.rules[0].http.paths.path>
    when: {others: set, flag validating-webhook: set, flag watch-namespace: empty}
    any: *ofItsClass
    unless:
      metadata.annotations[nginx.ingress.kubernetes.io/canary]: set
    message: >-
      Ingress <others metadata.name> has the same path on <spec.rules[0].host>, so the controller's webhook refuses the later of the two
    advice: Give one of them another host or path, or delete the old one first.
    source: admission
  - name: published-service-missing
    when: {flag publish-service: "*/*", Service/<flag publish-service>: unset}
    message: the Service that --publish-service names does not exist, so the controller exits at start
    advice: Set controller.publishService.enabled to false when the controller has no Service.
    helm: controller.publishService.enabled
    source: start
  - name: default-backend-missing
    when: {flag default-backend-service: "*/*", Service/<flag default-backend-service>: unset}
    message: the Service that --default-backend-service names does not exist, so the controller exits at start
    advice: Create that Service first, or remove the flag.
    source: start
  - name: two-addresses
    when: {flag publish-service: {matches: .}, flag publish-status-address: {matches: .}}
    message: it has both --publish-service and --publish-status-address, so the controller exits at start
    advice: Set controller.publishService.enabled to false.
    helm: controller.publishService.enabled
    fix: {flag publish-service: unset}
    source: start
  - name: two-scopes
    when: {flag watch-namespace: {matches: .}, flag watch-namespace-selector: {matches: .}}
    message: it has both --watch-namespace and --watch-namespace-selector, so the controller exits at start
    advice: Keep one of the two.
    source: start
  - name: kubernetes-too-new
    versions: "<1"
    when: {kubernetes: ">=1.22"}
    message: >-
      ingress-nginx <version> reads Ingress as networking.k8s.io/v1beta1, which Kubernetes 1.22 has removed, so it never becomes ready
    advice: Upgrade it to version 1.
    source: store
  - name: capability-dropped
    versions: "<1.16"
    when:
      container securityContext.capabilities.drop: [ALL, all, NET_BIND_SERVICE]
      container securityContext.capabilities.add: {none: [NET_BIND_SERVICE, CAP_NET_BIND_SERVICE]}
    unless: {container securityContext.privileged: true}
    message: its program has the file capability NET_BIND_SERVICE and the container drops that, so the kernel does not start it
    advice: Add NET_BIND_SERVICE to its capabilities. The restricted Pod Security level allows that.
    source: start

rights:
  - name: endpoint-slices
    versions: ">=1.4"
    verbs: [list, watch]
    resources: endpointslices.discovery.k8s.io
    effect: it finds no backend
    source: store
