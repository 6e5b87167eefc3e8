# One pod on each node.
agent:
  image: registry.example/agent:1.0.0
  tolerations: []

# What the agents report to.
server:
  image: registry.example/server:1.0.0
  replicas: 2
  resources: {}
