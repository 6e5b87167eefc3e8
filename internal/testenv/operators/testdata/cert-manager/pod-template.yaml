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
kind: ClusterIssuer
metadata: {name: acme}
spec:
  acme:
    server: https://acme.example.com
    privateKeySecretRef: {name: account}
    solvers:
      - http01:
          ingress:
            podTemplate:
              metadata: {labels: {team: web}, annotations: {linkerd.io/inject: disabled}}
              spec:
                nodeSelector: {pool: data}
                tolerations: [{key: dedicated, operator: Equal, value: data, effect: NoSchedule}]
                affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}}]}}
                priorityClassName: important
                imagePullSecrets: [{name: registry}]
                securityContext: {runAsUser: 1001, fsGroup: 1001}
                resources: {requests: {memory: 32Mi}, limits: {cpu: 200m}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop}
spec: {secretName: shop, dnsNames: [shop.example.com], issuerRef: {kind: ClusterIssuer, name: acme}}
