{{- $name := include "willrun.name" . }}
{{- $role := printf "%s:%s" .Release.Namespace $name }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "willrun.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role | quote }}
  labels: {{- include "willrun.labels" . | nindent 4 }}
rules:
{{- /* Neither command watches, or reads a log. */}}
{{- range concat (.Files.Get "files/read.yaml" | fromYaml).rules .Values.alsoRead }}
{{- if without .resources "pods/log" }}
- apiGroups: {{ toJson .apiGroups }}
  resources: {{ without .resources "pods/log" | toJson }}
  {{- with .resourceNames }}
  resourceNames: {{ toJson . }}
  {{- end }}
  verbs: [get, list]
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role | quote }}
  labels: {{- include "willrun.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role | quote }}}
subjects:
- {kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}}
