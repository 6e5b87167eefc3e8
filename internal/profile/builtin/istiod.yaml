apiVersion: profile.willrun/v1
kind: Operator
name: istiod
summary: Settings under which Pod Security refuses the sidecar, what a VirtualService names, and what ambient mode needs.
sources:
  analyzers: istio/istio at 0a617ca98, virtualservice/gateways.go and gateway/gateway.go in pkg/config/analysis/analyzers
  roots: istio/istio, pilot/pkg/serviceregistry/kube/controller/namespacecontroller.go
  template: >-
    istio/istio, manifests/charts/istio-control/istio-discovery: files/injection-template.yaml, and
    templates/istiod-injector-configmap.yaml, which from 1.24.0 on leaves istio_cni out. istio/istio issue 54968.
  validation: istio/istio at 1.30.3, pkg/config/validation/validation.go and pkg/config/analysis/msg/messages.yaml
  ambient: istio/istio at 1.30.3, manifests/helm-profiles/ambient.yaml
  cilium: cilium/cilium at v1.18.2, Documentation/network/servicemesh/istio.rst
detect:
  kinds: [Deployment]
  image: pilot
components:
  ztunnel:
    image: ztunnel
  cni:
    image: install-cni
    repository: istio
versions: ">=1.20 <1.33"
variables:
  suffix: ${operator.metadata.name.replace('istiod', '', 1)}
  settingsName: istio-sidecar-injector${suffix}
  values: ${cluster.document(ns, settingsName, 'values')}
  cni: ${values.?pilot.?cni.?enabled.orValue(false) || values.?istio_cni.?enabled.orValue(false)}
  guarded: >-
    ${values == {} || cni ? [] : cluster.list('Namespace', '').filter(n, cel.bind(labels, n.metadata.get('labels', {}),
    labels.get('pod-security.kubernetes.io/enforce', '') in ['baseline', 'restricted'] &&
    ('istio-injection' in labels ? labels['istio-injection'] == 'enabled' && suffix == '' :
    '-' + labels.get('istio.io/rev', '') == (suffix == '' ? '-default' : suffix)))).map(n, n.metadata.name)}
checks:
  - name: init-container-refused
    source: template
    only: check
    when: ${guarded != []}
    severity: >-
      ${guarded.exists(n, cluster.list('Pod', n).exists(p, 'sidecar.istio.io/status' in p.metadata.get('annotations', {}))) ? 'error' : 'warning'}
    value: pilot.cni.enabled
    message: >-
      without the CNI agent it injects istio-init, which needs NET_ADMIN and NET_RAW, so Pod Security will refuse every new meshed pod in
      namespace ${few(guarded)}
    advice: Install Istio's CNI agent and set pilot.cni.enabled=true. From 1.24 on, the injector no longer reads istio_cni.enabled.

group: networking.istio.io
references:
  - name: gateway
    from: VirtualService
    field: spec.gateways
    names: Gateway
    # A name with dots is the older form, NAME.NAMESPACE.svc.
    ignore: [mesh, "*.*"]
    effect: its routes are not served there
    severity: warning
    source: analyzers
  - name: gateway-pods
    from: Gateway
    field: spec.selector
    selects: Pod
    in: {default: all}
    effect: no proxy serves it
    source: analyzers

makes:
  - {kind: ConfigMap, name: istio-ca-root-cert, namespace: "*", source: roots}

rules:
  - name: subset-undefined
    for: VirtualService
    each: spec.http.route.destination
    when:
      item subset: {matches: .}
      DestinationRule spec.subsets.name: {none: <item subset>}
    severity: warning
    message: no DestinationRule has the subset <item subset>, so requests to it get 503
    advice: Add the subset to the DestinationRule of <item host>.
    source: validation
  - name: https-without-tls
    for: Gateway
    each: spec.servers
    when: {item port.protocol: [HTTPS, TLS, https, tls], item tls: unset}
    message: its server on port <item port.number> has the protocol <item port.protocol> and no tls, so Istio refuses it
    advice: Add tls with a mode and a credentialName.
    source: validation
  - name: ambient-without-cni
    component: ztunnel
    when: {addon istiod: set, image install-cni: unset}
    severity: warning
    message: Istio's CNI agent does not run, so ztunnel never becomes ready
    advice: Install the chart cni with profile=ambient.
    source: ambient
  - name: ambient-off
    when: {addon istiod/ztunnel: set, count addon istiod: 1, env REVISION: set, env PILOT_ENABLE_AMBIENT: {none: true}}
    severity: warning
    message: ztunnel runs and istiod is not in ambient mode, so ztunnel gets no configuration and never becomes ready
    advice: Install istiod with profile=ambient.
    helm: profile
    source: ambient
  - name: cilium-removes-plugin
    component: cni
    when: {ConfigMap/kube-system/cilium-config cni-exclusive: true}
    message: Cilium has cni-exclusive on and removes Istio's plugin from each node, so new pods are not in the mesh
    advice: Set Cilium's cni.exclusive to false.
    source: cilium
