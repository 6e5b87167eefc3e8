apiVersion: profile.willrun/v1
kind: Operator
name: trust-manager
summary: The ConfigMaps and Secrets that each Bundle makes, its sources, and the features that it needs switched on.
sources:
  types: cert-manager/trust-manager at fc1b53d (after v0.24.0), pkg/apis/trust/v1alpha1/types_bundle.go and cmd/trust-manager/app/options/options.go
  bundle: cert-manager/trust-manager at fc1b53d, pkg/bundle and pkg/webhook/validation.go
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

rules:
  - name: secret-targets-off
    for: Bundle
    versions: ">=0.7"
    when: {spec.target.secret: set, flag secret-targets-enabled: [false, unset]}
    message: its target is a Secret, which trust-manager writes only with --secret-targets-enabled
    advice: Set secretTargets.enabled to true in trust-manager's chart, and name the Secret in secretTargets.authorizedSecrets.
    source: bundle
  - name: default-cas-off
    for: Bundle
    when: {spec.sources.useDefaultCAs: true, flag default-package-location: empty}
    message: it uses the default CAs, and trust-manager was started without their package, so the bundle is never written
    advice: Set defaultPackage.enabled to true in trust-manager's chart.
    source: bundle
  - name: source-is-target
    for: Bundle
    each: spec.sources
    when: {item configMap.name: {is: <metadata.name>}, item configMap.key: {is: <spec.target.configMap.key>}}
    message: a source has the name and the key of its target, so the webhook refuses it
    advice: Give the Bundle another name than its source.
    source: bundle
