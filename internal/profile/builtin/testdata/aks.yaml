given:
  Config.config.gatekeeper.sh system/config: {labels: {managed-by: azure-policy-addon}, spec: {match: [{excludedNamespaces: [a]}]}}
  platform: aks
examples:
  - rule: managed-constraints
    fails: {installed Config.config.gatekeeper.sh system/config: {labels: {managed-by: azure-policy-addon}, spec: {match: []}}}
    passes: {installed Config.config.gatekeeper.sh system/config: {spec: {match: []}}}
