apiVersion: profile.willrun/v1
kind: Operator
name: cert-manager
summary: The issuer and the Secret of each certificate, its HTTP-01 solver pod, and installs and requests that cannot work.
sources:
  solver: >-
    cert-manager/cert-manager, pkg/issuer/acme/http/pod.go at 2d0d7f7f7 (after v1.21.1) and at each release from v1.12.0 to v1.16.0;
    the defaults in internal/apis/config/controller/v1alpha1/defaults.go
  flags: cert-manager/cert-manager at 2d0d7f7f7, cmd/controller/app/options/options.go
  issuers: cert-manager/cert-manager at 2d0d7f7f7, pkg/issuer/helper.go, pkg/issuer/ca/setup.go and pkg/issuer/acme/setup.go
  shim: cert-manager/cert-manager at 2d0d7f7f7, pkg/controller/certificate-shim/sync.go
  secret: cert-manager/cert-manager at 2d0d7f7f7, pkg/controller/certificates/issuing/internal/secret.go
  crds: cert-manager/cert-manager issues 2773, 2110 and 4405
  autopilot: cert-manager/cert-manager issues 5061 and 3717
  lock: cert-manager/cert-manager issues 3319 and 6646
  gateways: cert-manager/cert-manager, pkg/controller/context.go at 2d0d7f7f7, and the flag and feature gate at v1.14.0 and v1.15.0
  webhook: cert-manager/cert-manager at 2d0d7f7f7, certificate.go and issuer.go in internal/apis/certmanager/validation
  solvers: cert-manager/cert-manager at 2d0d7f7f7, pkg/controller/acmeorders/util.go; its issues 3181, 2127 and 2545
reads:
  kinds: [Certificate.cert-manager.io, Issuer.cert-manager.io, ClusterIssuer.cert-manager.io, Ingress.networking.k8s.io]
  fields:
    Certificate.cert-manager.io: [spec.issuerRef]
    Issuer.cert-manager.io: [spec.acme.solvers.http01.*.podTemplate]
    ClusterIssuer.cert-manager.io: [spec.acme.solvers.http01.*.podTemplate]
detect:
  kinds: [Deployment]
  image: cert-manager-controller
components:
  cainjector:
    kinds: [Deployment]
    image: cert-manager-cainjector
versions: ">=1.12 <1.22"
proved: 1.21.3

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
      labels: {acme.cert-manager.io/http01-solver: "true", acme.cert-manager.io/http-domain: unknown, acme.cert-manager.io/http-token: unknown}
      extraLabels: >-
        ${flags.get('acme-http01-solver-extra-labels', '').split(',').map(pair, pair.split('=')).filter(pair, size(pair) == 2)
        .transformMapEntry(i, pair, {pair[0]: pair[1]})}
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
        labels: ${merge(merge(extraLabels, labels), custom.?metadata.?labels.orValue({}))}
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

rules:
  - name: crds-missing
    component: cainjector
    when: {api Certificate.cert-manager.io: unset, api Certificate.certmanager.k8s.io: unset}
    unless: {flag enable-certificates-data-source: false, flag config: set}
    helm: crds.enabled
    message: cert-manager's CRDs are neither in the cluster nor in the input, so it does not start, and the chart's last check times out
    advice: Set crds.enabled to true (installCRDs before 1.15), or apply the CRDs first.
    source: crds
  - name: lock-on-autopilot
    component: [main, cainjector]
    when: {platform: gke-autopilot, flag leader-election-namespace: [kube-system, unset]}
    unless: {flag leader-elect: false, flag config: set}
    helm: global.leaderElection.namespace
    message: it keeps its leader's lock in kube-system, where Autopilot lets nothing write, so it never starts its work
    advice: Set global.leaderElection.namespace to cert-manager's own namespace.
    fix: {flag leader-election-namespace: <metadata.namespace>}
    source: autopilot
  - name: lock-role-moved
    component: [main, cainjector]
    when:
      flag leader-election-namespace: {default: kube-system, not: <metadata.namespace>}
      Role.rbac.authorization.k8s.io/<metadata.name>:leaderelection: set
      Role.rbac.authorization.k8s.io/<flag leader-election-namespace|kube-system>/<metadata.name>:leaderelection: unset
    unless: {flag leader-elect: false, flag config: set}
    message: >-
      its role for the leader's lock is in <metadata.namespace> and the lock in <flag leader-election-namespace|kube-system>, so it never
      starts its work
    advice: Set --leader-election-namespace to <metadata.namespace>. A kustomization's namespace moves the role, and not the flag.
    source: lock
  - name: gateway-crds-missing
    when: {api Gateway.gateway.networking.k8s.io: unset}
    any: {flag enable-gateway-api: true, config enableGatewayAPI: true}
    message: it is set to use the Gateway API, whose CRDs the cluster lacks, so it exits at start
    advice: Install the Gateway API's CRDs first.
    source: gateways
  - name: gateways-off
    for: Gateway.gateway.networking.k8s.io
    versions: ">=1.15"
    when: {keys metadata.annotations: [cert-manager.io/issuer, cert-manager.io/cluster-issuer], flag config: unset}
    unless: {flag enable-gateway-api: true}
    message: it asks for a certificate, and cert-manager looks at Gateways only with --enable-gateway-api
    advice: Set config.enableGatewayAPI to true in cert-manager's chart.
    source: gateways
  - name: tls-incomplete
    for: Ingress.networking.k8s.io
    each: spec.tls
    when: {keys metadata.annotations: [cert-manager.io/issuer, cert-manager.io/cluster-issuer]}
    any: {item hosts: unset, item secretName: empty}
    severity: warning
    message: an entry of spec.tls lacks <setting>, so cert-manager issues no certificate for it
    advice: Give each entry both hosts and secretName.
    source: shim
  - name: two-issuer-annotations
    for: Ingress.networking.k8s.io
    when:
      metadata.annotations[cert-manager.io/issuer]: set
      metadata.annotations[cert-manager.io/cluster-issuer]: set
    message: it names both an issuer and a cluster issuer, so cert-manager issues no certificate for it
    advice: Keep one of the two annotations.
    source: shim
  - name: old-annotation
    for: Ingress.networking.k8s.io
    versions: ">=0.11"
    when: {keys metadata.annotations: [certmanager.k8s.io/issuer, certmanager.k8s.io/cluster-issuer]}
    unless: {keys metadata.annotations: [cert-manager.io/issuer, cert-manager.io/cluster-issuer, kubernetes.io/tls-acme]}
    severity: warning
    message: it names its issuer under certmanager.k8s.io, which cert-manager no longer reads, so no certificate is issued
    advice: Start the annotation with cert-manager.io/.
    source: shim
  - name: wildcard-needs-dns
    for: [Certificate, Ingress.networking.k8s.io]
    with:
      issuer:
        objects: ClusterIssuer
        where: {metadata.name: "<spec.issuerRef.name|metadata.annotations[cert-manager.io/cluster-issuer]>"}
    when: {spec.issuerRef.kind: [ClusterIssuer, unset], issuer spec.acme.server: "*letsencrypt*", issuer spec.acme.solvers.dns01: unset}
    any: &wildcard {spec.dnsNames: {matches: '^\*\.'}, spec.tls.hosts: {matches: '^\*\.'}}
    message: &needsDNS it asks for a wildcard, which Let's Encrypt gives only for a DNS-01 challenge, and its issuer has no such solver
    advice: &addDNS Add a dns01 solver to the issuer, or list the names one by one.
    source: solvers
  - name: wildcard-needs-own-dns
    for: [Certificate, Ingress.networking.k8s.io]
    with:
      issuer:
        objects: Issuer/*
        where: {metadata.name: "<spec.issuerRef.name|metadata.annotations[cert-manager.io/issuer]>"}
    when: {spec.issuerRef.kind: [Issuer, unset], issuer spec.acme.server: "*letsencrypt*", issuer spec.acme.solvers.dns01: unset}
    any: *wildcard
    message: *needsDNS
    advice: *addDNS
    source: solvers
  - name: no-solver
    for: [Issuer, ClusterIssuer]
    when: {spec.acme.server: "*letsencrypt*", spec.acme.solvers: unset}
    severity: warning
    message: it has no solver, so no order of it can be completed
    advice: Add an http01 or dns01 solver under spec.acme.solvers.
    source: solvers
  - name: solver-class-twice
    for: [Issuer, ClusterIssuer]
    each: spec.acme.solvers.http01.ingress
    when: {item class: set, item ingressClassName: set}
    message: a solver sets both class and ingressClassName, so the webhook refuses the issuer
    advice: Keep ingressClassName.
    source: webhook
  - name: common-name-long
    for: Certificate
    when: {length spec.commonName: {above: 64}}
    message: its commonName is longer than 64 bytes, so the webhook refuses it
    advice: Leave commonName out, and put the name in dnsNames.
    source: webhook
  - name: renews-before-it-starts
    for: Certificate
    when: {spec.renewBefore: {atLeast: <spec.duration|2160h>, duration: true}}
    message: its renewBefore is not shorter than its duration, so the webhook refuses it
    advice: Lower renewBefore.
    source: webhook
  - name: secret-shared
    for: Certificate
    with:
      same: {objects: Certificate/*, where: {spec.secretName: <spec.secretName>}}
    when: {spec.secretName: set, count same: {above: 1}}
    severity: warning
    message: another Certificate also writes the Secret <spec.secretName>, and only one of them can be ready
    advice: Give each Certificate a Secret of its own.
    source: secret

files:
  config: {flag: config}
