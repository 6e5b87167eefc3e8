# In this folder, a bare `willrun check` checks the chart on both clusters.
version: 1
clusters:
  - {name: prod, snapshot: clusters/prod.yaml}
  - {name: staging, snapshot: clusters/staging.yaml}
inputs:
  - {path: agent, namespace: monitoring}
