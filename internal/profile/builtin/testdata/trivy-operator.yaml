given:
  Deployment trivy/trivy-operator: {image: "mirror.gcr.io/aquasec/trivy-operator:0.32.0"}
examples:
  - {rule: duration-invalid, fails: {env: {OPERATOR_SCANNER_REPORT_TTL: 7d}}, passes: {env: {OPERATOR_SCANNER_REPORT_TTL: 168h}}}
  - rule: server-without-url
    fails: {ConfigMap trivy/trivy-operator-trivy-config: {data: {trivy.mode: ClientServer}}}
    passes: {ConfigMap trivy/trivy-operator-trivy-config: {data: {trivy.mode: ClientServer, trivy.serverURL: "http://trivy:4954"}}}
