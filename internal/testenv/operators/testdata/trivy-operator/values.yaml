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
        trivy:
          resources: {requests: {cpu: 50m, memory: 64Mi, ephemeral-storage: 1Gi}, limits: {memory: 1Gi}}
          sslCertDir: /etc/ssl/certs
          image: {pullPolicy: Always}
        nodeCollector:
          excludeNodes: kubernetes.io/hostname=ingress
          imagePullSecret: registry
          tolerations: [{operator: Exists}]
          volumes: [{name: kubelet, hostPath: {path: /var/lib/kubelet}}]
          volumeMounts: [{name: kubelet, mountPath: /var/lib/kubelet, readOnly: true}]
        trivyOperator:
          scanJobTolerations: [{key: dedicated, operator: Equal, value: data, effect: NoSchedule}]
          scanJobNodeSelector: {pool: data}
          scanJobAffinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}}]}}
          scanJobPodPriorityClassName: important
          scanJobPodTemplateLabels: team=security
          scanJobAnnotations: sidecar.istio.io/inject=false
          scanJobAutomountServiceAccountToken: true
          scanJobPodTemplatePodSecurityContext: {runAsUser: 10000, runAsNonRoot: true}
          scanJobCustomVolumes: [{name: cache, hostPath: {path: /var/cache/trivy}}]
          scanJobCustomVolumesMount: [{name: cache, mountPath: /cache}]
