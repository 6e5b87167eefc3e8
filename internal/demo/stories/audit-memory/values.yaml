audit:
  resources:
    requests:
      memory: 150Mi
