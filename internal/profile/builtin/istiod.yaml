apiVersion: profile.willrun/v1
kind: Operator
name: istiod
summary: Settings under which Pod Security refuses the sidecar, and the Gateway of each VirtualService.
sources:
  analyzers: istio/istio at 0a617ca98, virtualservice/gateways.go and gateway/gateway.go in pkg/config/analysis/analyzers
  roots: istio/istio, pilot/pkg/serviceregistry/kube/controller/namespacecontroller.go
  template: >-
    istio/istio, manifests/charts/istio-control/istio-discovery: files/injection-template.yaml, and
    templates/istiod-injector-configmap.yaml, which from 1.24.0 on leaves istio_cni out. istio/istio issue 54968.
detect:
  kinds: [Deployment]
  image: pilot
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
