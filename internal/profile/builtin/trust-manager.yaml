apiVersion: profile.willrun/v1
kind: Operator
name: trust-manager
summary: The ConfigMaps and Secrets that each Bundle makes, and its sources.
sources:
  types: cert-manager/trust-manager at fc1b53d (after v0.24.0), pkg/apis/trust/v1alpha1/types_bundle.go and cmd/trust-manager/app/options/options.go
detect:
  kinds: [Deployment]
  image: trust-manager

group: trust.cert-manager.io
controller:
  kinds: Bundle
  home: ${flags.get('trust-namespace', 'cert-manager')}
  source: types

references:
  - {name: secret, from: Bundle, field: spec.sources.secret, names: Secret, effect: the bundle is never written, source: types}
  - {name: config-map, from: Bundle, field: spec.sources.configMap, names: ConfigMap, effect: the bundle is never written, source: types}

makes:
  - from: Bundle
    kind: ConfigMap
    name: <metadata.name>
    when: {spec.target.configMap: "*"}
    in: {selector: spec.target.namespaceSelector}
    source: types
  - from: Bundle
    name: <metadata.name>
    when: {spec.target.secret: "*"}
    in: {selector: spec.target.namespaceSelector}
    source: types
