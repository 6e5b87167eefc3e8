{{- $args := list }}
{{- if eq .Values.command "snapshot" }}
  {{- $_ := required "snapshot needs a volume to write to: set claimName" .Values.claimName }}
  {{- $args = list "snapshot" "/reports/snapshot.yaml.gz" }}
{{- else if eq .Values.command "audit" }}
  {{- /* A violation is no reason to fail the Job, and so to run it again. */}}
  {{- $args = list "audit" "--fail-on=never" }}
  {{- if .Values.claimName }}
    {{- $args = concat $args (list "--report=json=/reports/audit.json" "--report=html=/reports/audit.html") }}
  {{- end }}
{{- else }}
  {{- fail "command is audit or snapshot" }}
{{- end }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "willrun.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "willrun.labels" . | nindent 4 }}
spec:
  schedule: {{ .Values.schedule | quote }}
  suspend: {{ .Values.suspend }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: {{ .Values.activeDeadlineSeconds | int }}
      template:
        metadata:
          labels: {{- include "willrun.labels" . | nindent 12 }}
        spec:
          restartPolicy: Never
          serviceAccountName: {{ include "willrun.name" . }}
          securityContext: {{ toJson .Values.podSecurityContext }}
          imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
          nodeSelector: {{ toJson .Values.nodeSelector }}
          tolerations: {{ toJson .Values.tolerations }}
          containers:
          - name: willrun
            image: {{ .Values.image | quote }}
            args: {{ concat $args .Values.args | toStrings | toJson }}
            env:
            - {name: HOME, value: /tmp}
            {{- /* audit has a worker for each processor, and its memory is sized for two. */}}
            - {name: GOMAXPROCS, value: "2"}
            {{- if eq .Values.command "snapshot" }}
            {{- /* audit sets a tighter limit by itself. */}}
            - name: GOMEMLIMIT
              valueFrom: {resourceFieldRef: {resource: limits.memory}}
            {{- end }}
            resources: {{ toJson .Values.resources }}
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
            volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.claimName }}
            - {name: reports, mountPath: /reports}
            {{- end }}
          volumes:
          - {name: tmp, emptyDir: {}}
          {{- with .Values.claimName }}
          - {name: reports, persistentVolumeClaim: {claimName: {{ . | quote }}}}
          {{- end }}
