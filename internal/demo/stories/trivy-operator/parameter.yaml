apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: trivy-operator, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: trivy-system}
  syncPolicy: {syncOptions: [CreateNamespace=true]}
  source:
    repoURL: https://charts.example
    chart: trivy-operator
    targetRevision: 0.21.2
    helm:
      parameters:
        - name: trivy.storageClassName
          value: fast
        - name: trivyOperator.scanJobTolerations
          value: '[{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}, {"key": "ingress", "operator": "Exists"}]'
