given:
  Bundle roots: {spec: {sources: [{inLine: pem}], target: {configMap: {key: ca.crt}}}}
  Deployment cert-manager/trust-manager: {image: "quay.io/jetstack/trust-manager:v0.18.0"}
examples:
  - rule: secret-targets-off
    fails: {spec: {target: {secret: {key: ca.crt}}}}
    passes: {spec: {target: {secret: {key: ca.crt}}}, Deployment cert-manager/trust-manager: {args: [--secret-targets-enabled=true]}}
  - rule: default-cas-off
    fails: {spec: {sources: [{useDefaultCAs: true}]}}
    passes: {spec: {sources: [{useDefaultCAs: true}]}, Deployment cert-manager/trust-manager: {args: [--default-package-location=/p.json]}}
  - rule: source-is-target
    fails: {spec: {sources: [{configMap: {name: roots, key: ca.crt}}]}}
    passes: {spec: {sources: [{configMap: {name: company, key: ca.crt}}]}}
