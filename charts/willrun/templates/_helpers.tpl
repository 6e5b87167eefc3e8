{{/* A CronJob's name has at most 52 characters. */}}
{{- define "willrun.name" -}}
{{ ternary .Release.Name (print .Release.Name "-willrun") (contains "willrun" .Release.Name) | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "willrun.labels" -}}
app.kubernetes.io/name: willrun
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
