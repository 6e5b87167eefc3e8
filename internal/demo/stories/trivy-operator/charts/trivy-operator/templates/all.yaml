apiVersion: v1
kind: ServiceAccount
metadata: {name: trivy-operator}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: trivy-operator}
data:
  {{- with .Values.trivyOperator.scanJobTolerations }}
  scanJob.tolerations: {{ toJson . | quote }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: trivy-operator}
spec:
  selector: {matchLabels: {app: trivy-operator}}
  template:
    metadata: {labels: {app: trivy-operator}}
    spec:
      serviceAccountName: trivy-operator
      containers: [{name: operator, image: "registry.example/trivy-operator:{{ .Chart.AppVersion }}"}]
{{- if .Values.operator.builtInTrivyServer }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: trivy-server}
spec:
  storageClassName: {{ quote .Values.trivy.storageClassName }}
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
{{- end }}
