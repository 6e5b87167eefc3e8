apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: trivy-operator, namespace: argocd}
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: operator}
  source:
    repoURL: https://charts.example.com
    chart: trivy-operator
    targetRevision: 0.34.0
    helm:
      valuesObject:
        targetNamespaces: apps
        # With the default of 1, a collector that is stuck holds up the others for five minutes.
        operator: {scanNodeCollectorLimit: 10, rbacAssessmentScannerEnabled: false, clusterComplianceEnabled: false}
      parameters:
        - name: trivyOperator.scanJobTolerations
          value: '[{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists", "effect": "NoSchedule"}]'
