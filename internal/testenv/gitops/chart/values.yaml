replicaCount: 1
logLevel: info
image:
  repository: registry.example/shop
  tag: ""
  pullPolicy: IfNotPresent
ui:
  color: blue
  message: ""
service:
  type: ClusterIP
  port: 80
ingress:
  enabled: false
  className: ""
  hosts: []
podAnnotations: {}
resources: {}
nodeSelector: {}
tolerations: []
