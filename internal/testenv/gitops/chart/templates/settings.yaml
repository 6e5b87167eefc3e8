apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "shop.metadata" . | nindent 2 }}
data:
  UI_COLOR: {{ .Values.ui.color | quote }}
  UI_MESSAGE: {{ .Values.ui.message | quote }}
