# makes: Job/node-collector-* Job/scan-vulnerabilityreport-*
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
        trivy: {mode: ClientServer, serverURL: "http://127.0.0.1:1"}
        nodeCollector: {useNodeSelector: false}
        trivyOperator: {scanJobsInSameNamespace: true}
