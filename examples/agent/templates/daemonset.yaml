apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      tolerations: {{ toJson .Values.agent.tolerations }}
      containers:
        - name: agent
          image: {{ .Values.agent.image }}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
