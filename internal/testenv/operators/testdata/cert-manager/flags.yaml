# makes: Pod/cm-acme-http-solver-*
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: operator}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      containers:
        - name: operator
          image: quay.io/jetstack/cert-manager-controller:v1.21.3
          args:
            - --acme-http01-solver-image=example.com/solver:1
            - --acme-http01-solver-resource-request-cpu=50m
            - --acme-http01-solver-resource-limits-memory=128Mi
            - --acme-http01-solver-run-as-non-root=false
            - --acme-http01-solver-runtime-class-name=sandbox
            - --acme-http01-solver-extra-labels=team=web,tier=edge
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: acme}
spec:
  acme:
    server: https://acme.example.com
    privateKeySecretRef: {name: account}
    solvers: [{http01: {ingress: {}}}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop}
spec: {secretName: shop, dnsNames: [shop.example.com], issuerRef: {kind: Issuer, name: acme}}
