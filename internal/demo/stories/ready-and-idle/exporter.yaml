apiVersion: apps/v1
kind: Deployment
metadata:
  name: queue-exporter
  namespace: shop
spec:
  selector:
    matchLabels: {app: queue-exporter}
  template:
    metadata:
      labels: {app: queue-exporter}
    spec:
      containers:
      - name: exporter
        image: registry.example/queue-exporter:1.2.0
        ports:
        - {name: http, containerPort: 9419}
---
apiVersion: v1
kind: Service
metadata:
  name: queue-exporter
  namespace: shop
  labels: {app: queue-exporter}
spec:
  selector: {app: queue-exporter}
  ports:
  - {name: metrics, port: 9419, targetPort: http}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: queue-exporter
  namespace: shop
  labels:
    app: queue-exporter
spec:
  selector:
    matchLabels: {app: queue-exporter}
  endpoints:
  - port: http
