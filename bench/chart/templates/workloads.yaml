{{- range $name, $kind := dict "agent" "DaemonSet" "controller" "Deployment" }}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
spec:
  selector:
    matchLabels:
      app: {{ $name }}
  template:
    metadata:
      labels:
        app: {{ $name }}
    spec:
      tolerations: {{- toYaml (get $.Values $name).tolerations | nindent 8 }}
      containers:
        - name: {{ $name }}
          image: registry.example/{{ $name }}:1
{{- end }}
