apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: addon}
spec:
  replicas: 1
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      #pod
      containers:
        - name: main
          image: registry.example/agent:1
          #container
