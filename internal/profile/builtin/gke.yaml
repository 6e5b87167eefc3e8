apiVersion: profile.willrun/v1
kind: Platform
name: gke
title: GKE
summary: A system priority class outside kube-system needs a quota scoped to it.
sources:
  quota: >-
    open-policy-agent/gatekeeper issue 1120 and fluxcd/flux2 issue 3800. The mechanism is limitedResources of the ResourceQuota plugin,
    k8s.io/apiserver/pkg/admission/plugin/resourcequota.
detect:
  - label: cloud.google.com/gke-nodepool
  - kubeletVersion: -gke\.\d+
    name: ^gk[e3]-
variables:
  class: ${object.spec.get('priorityClassName', '')}
  home: ${object.metadata['namespace']}
rules:
  - name: critical-pods-need-quota
    source: quota
    stage: admit
    when: >-
      ${oldObject == {} && class in ['system-cluster-critical', 'system-node-critical'] && home != 'kube-system' &&
      !cluster.list('ResourceQuota', home).exists(q, 'PriorityClass' in q.spec.get('scopes', []) ||
      q.spec.?scopeSelector.?matchExpressions.orValue([]).exists(e, e.scopeName == 'PriorityClass' &&
      (e.operator == 'Exists' || e.operator == (class in e.get('values', []) ? 'In' : 'NotIn'))))}
    severity: "${cluster.complete('ResourceQuota', home) ? 'error' : 'warning'}"
    field: spec.priorityClassName
    message: GKE admits the priority class ${class} only under a ResourceQuota that is scoped to it, and none is seen in namespace ${home}
    advice: Use another priority class, or add a ResourceQuota on pods whose scopeSelector has PriorityClass In [${class}].
