apiVersion: profile.willrun/v1
kind: Operator
name: cert-manager
summary: The issuer and the Secret of each certificate, and its HTTP-01 solver pod.
sources:
  solver: >-
    cert-manager/cert-manager, pkg/issuer/acme/http/pod.go at 2d0d7f7f7 (after v1.21.1) and at each release from v1.12.0 to v1.16.0;
    the defaults in internal/apis/config/controller/v1alpha1/defaults.go
  flags: cert-manager/cert-manager at 2d0d7f7f7, cmd/controller/app/options/options.go
  issuers: cert-manager/cert-manager at 2d0d7f7f7, pkg/issuer/helper.go, pkg/issuer/ca/setup.go and pkg/issuer/acme/setup.go
  shim: cert-manager/cert-manager at 2d0d7f7f7, pkg/controller/certificate-shim/sync.go
  secret: cert-manager/cert-manager at 2d0d7f7f7, pkg/controller/certificates/issuing/internal/secret.go
reads:
  kinds: [Certificate.cert-manager.io, Issuer.cert-manager.io, ClusterIssuer.cert-manager.io, Ingress.networking.k8s.io]
  fields:
    Certificate.cert-manager.io: [spec.issuerRef]
    Issuer.cert-manager.io: [spec.acme.solvers.http01.*.podTemplate]
    ClusterIssuer.cert-manager.io: [spec.acme.solvers.http01.*.podTemplate]
detect:
  kinds: [Deployment]
  image: cert-manager-controller
versions: ">=1.12 <1.22"

group: cert-manager.io
controller:
  kinds: [Certificate, Issuer, ClusterIssuer]
  namespaces: ${flags.get('namespace', '')}
  home: "${flags.get('cluster-resource-namespace', 'config' in flags ? '' : 'kube-system')}"
  alone: true
  lock: "${flags.get('leader-elect', '') == 'false' ? '' : flags.get('leader-election-namespace', 'kube-system')}"
  source: flags

references:
  - name: issuer
    from: Certificate
    field: spec.issuerRef
    names: [Issuer, ClusterIssuer]
    effect: the certificate is never issued
    source: issuers
  - name: issuer-annotation
    from: Ingress.networking.k8s.io
    field: metadata.annotations[cert-manager.io/issuer]
    names: Issuer
    unless:
      metadata.annotations[cert-manager.io/issuer-kind]: "*"
      metadata.annotations[cert-manager.io/issuer-group]: "*"
    when: {spec.tls: "*"}
    effect: its certificate is never issued
    source: shim
  - name: cluster-issuer-annotation
    from: Ingress.networking.k8s.io
    field: metadata.annotations[cert-manager.io/cluster-issuer]
    names: ClusterIssuer
    when: {spec.tls: "*"}
    effect: its certificate is never issued
    source: shim
  - name: gateway-issuer
    from: Gateway.gateway.networking.k8s.io
    field: metadata.annotations[cert-manager.io/issuer]
    names: Issuer
    unless:
      metadata.annotations[cert-manager.io/issuer-kind]: "*"
      metadata.annotations[cert-manager.io/issuer-group]: "*"
    when: {spec.listeners.tls: "*"}
    effect: its certificate is never issued
    source: shim
  - name: gateway-cluster-issuer
    from: Gateway.gateway.networking.k8s.io
    field: metadata.annotations[cert-manager.io/cluster-issuer]
    names: ClusterIssuer
    when: {spec.listeners.tls: "*"}
    effect: its certificate is never issued
    source: shim
  - name: ca
    from: [Issuer, ClusterIssuer]
    field: spec.ca.secretName
    names: Secret
    effect: the issuer never becomes ready
    source: issuers

makes:
  - from: Certificate
    name: <spec.secretName>
    keys: [tls.crt, tls.key, ca.crt]
    moreKeysIf: {spec.keystores: "*", spec.additionalOutputFormats: "*"}
    source: secret
  - from: [Issuer, ClusterIssuer]
    name: <spec.acme.privateKeySecretRef.name>
    unless: {spec.acme.disableAccountKeyGeneration: "true"}
    source: issuers
  - from: [Ingress.networking.k8s.io, Gateway.gateway.networking.k8s.io]
    name: [<spec.tls.secretName>, <spec.listeners.tls.certificateRefs.name>]
    when:
      metadata.annotations[cert-manager.io/*issuer]: "*"
    source: shim
  - from: Ingress.networking.k8s.io
    name: <spec.tls.secretName>
    when:
      metadata.annotations[kubernetes.io/tls-acme]: "true"
    source: shim

variables:
  # An Ingress with one of these annotations gets a Certificate.
  requests: >-
    ${cluster.list('Certificate.cert-manager.io', '').map(c, {'object': c, 'issuer': c.?spec.?issuerRef.orValue({})}) +
    cluster.list('Ingress.networking.k8s.io', '').filter(i, has(i.spec.tls)).map(i, cel.bind(a, i.metadata.get('annotations', {}), {'object': i, 'issuer':
    {'name': a.get('cert-manager.io/cluster-issuer', a.get('cert-manager.io/issuer', '')), 'group': a.get('cert-manager.io/issuer-group', ''),
    'kind': 'cert-manager.io/cluster-issuer' in a ? 'ClusterIssuer' : a.get('cert-manager.io/issuer-kind', 'Issuer')}}))}

workloads:
  - source: solver
    # The pods of one namespace count as one workload, and the input's own come first.
    forEach: ${requests.filter(r, input.has(r.object)) + requests.filter(r, !input.has(r.object))}
    variables:
      home: ${item.object.metadata['namespace']}
      issuer: >-
        ${!(item.issuer.get('group', '') in ['', 'cert-manager.io']) ? null : item.issuer.get('kind', '') == 'ClusterIssuer' ?
        cluster.find('ClusterIssuer.cert-manager.io', '', item.issuer.get('name', '')) : cluster.find('Issuer.cert-manager.io', home, item.issuer.get('name', ''))}
      solvers: "${issuer == null ? [] : issuer.?spec.?acme.?solvers.orValue([])}"
      http: ${solvers.filter(s, has(s.http01)).map(s, s.http01)}
      custom: ${http[0].?ingress.or(http[0].?gatewayHTTPRoute).?podTemplate.orValue({})}
      spec: ${custom.get('spec', {})}
    when: ${http != []}
    owner: ${item.object}
    doubt: >-
      ${!input.has(item.object) ? 'it is made only when a certificate is issued or renewed' :
      size(solvers) > 1 ? 'the issuer has several solvers, and may pick another' :
      'config' in flags ? 'the controller has a configuration file, which may change the solver' : ''}
    object:
      apiVersion: v1
      kind: Pod
      metadata:
        name: cm-acme-http-solver
        namespace: ${home}
        labels: "${merge({'acme.cert-manager.io/http01-solver': 'true'}, custom.?metadata.?labels.orValue({}))}"
        annotations: "${merge({'sidecar.istio.io/inject': 'false'}, custom.?metadata.?annotations.orValue({}))}"
      spec:
        restartPolicy: OnFailure
        automountServiceAccountToken: false
        nodeSelector: "${merge({'kubernetes.io/os': 'linux'}, spec.get('nodeSelector', null))}"
        tolerations: ${spec.?tolerations}
        affinity: ${spec.?affinity}
        priorityClassName: ${spec.?priorityClassName}
        serviceAccountName: ${spec.?serviceAccountName}
        imagePullSecrets: ${spec.?imagePullSecrets}
        runtimeClassName: ${flags.get('acme-http01-solver-runtime-class-name', null)}
        # The issuer's takes the place of the whole default.
        securityContext: >-
          ${spec.get('securityContext',
          {'runAsNonRoot': flags.get('acme-http01-solver-run-as-non-root', 'true') == 'true', 'seccompProfile': {'type': 'RuntimeDefault'}})}
        containers:
          - name: acmesolver
            image: ${flags.get('acme-http01-solver-image', 'quay.io/jetstack/cert-manager-acmesolver:v' + version)}
            imagePullPolicy: IfNotPresent
            ports: [{name: http, containerPort: 8089}]
            resources: >-
              ${merge({
              'requests': {'cpu': flags.get('acme-http01-solver-resource-request-cpu', '10m'), 'memory': flags.get('acme-http01-solver-resource-request-memory', '64Mi')},
              'limits': {'cpu': flags.get('acme-http01-solver-resource-limits-cpu', '100m'), 'memory': flags.get('acme-http01-solver-resource-limits-memory', '64Mi')}},
              spec.get('resources', null))}
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: "${version.atLeast('1.14.0') ? true : null}"
              capabilities: {drop: [ALL]}
    fields:
      - {field: containers.resources, value: extraArgs, syntax: "the controller's --acme-http01-solver-resource-* flags"}
      - {field: tolerations, syntax: "http01.ingress.podTemplate.spec.tolerations of the issuer's solver"}
      - {field: nodeSelector, syntax: "http01.ingress.podTemplate.spec.nodeSelector of the issuer's solver"}
      - {field: affinity, syntax: "http01.ingress.podTemplate.spec.affinity of the issuer's solver"}
      - {field: priorityClassName, syntax: "http01.ingress.podTemplate.spec.priorityClassName of the issuer's solver"}
