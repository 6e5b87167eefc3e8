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
          args: [--acme-http01-solver-image=quay.io/jetstack/cert-manager-acmesolver:v1.21.3]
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
