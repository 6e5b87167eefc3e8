apiVersion: profile.willrun/v1
kind: Platform
name: aks
title: AKS
summary: What the Azure Policy add-on manages cannot be edited in the cluster.
sources:
  addon: MicrosoftDocs/azure-docs, articles/governance/policy/concepts/policy-for-kubernetes.md
detect:
  - label: kubernetes.azure.com/cluster
  - label: kubernetes.azure.com/agentpool
  - kind: ConstraintTemplate.templates.gatekeeper.sh
    label: managed-by=azure-policy-addon
rules:
  - name: managed-constraints
    source: addon
    stage: admit
    kinds: ["*.gatekeeper.sh"]
    when: ${oldObject.?metadata.?labels[?'managed-by'].orValue('') == 'azure-policy-addon' && oldObject.?spec != object.?spec}
    severity: error
    field: spec
    message: on AKS the Azure Policy add-on manages it, and undoes any edit when it next fetches its assignments, which it does every 15 minutes
    advice: Change the policy assignment in Azure; `--assume` tries the new one first.
