apiVersion: v2
name: trivy-operator
version: 0.21.2
appVersion: 0.19.2
