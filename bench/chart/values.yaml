agent:
  tolerations:
    - {key: dedicated, operator: Exists}
controller:
  tolerations: []
