apiVersion: profile.willrun/v1
kind: Platform
name: eks
title: EKS
summary: The control plane cannot call a webhook at an address of an overlay network.
sources:
  overlay: external-secrets/external-secrets issues 1761 and 1789
reads:
  configMaps: [cilium-config]
  fields: {ConfigMap/cilium-config: [ipam]}
detect:
  - kubeletVersion: -eks-
variables:
  home: ${object.metadata['namespace']}
  # Amazon's own plugin is either deleted, or given a selector that no node has.
  amazons: ${cluster.find('DaemonSet.apps', 'kube-system', 'aws-node')}
  overlay: >-
    ${amazons != null && amazons.spec.template.spec.get('nodeSelector', {}) == {} ? '' :
    ['calico-system', 'kube-system'].exists(n, cluster.find('DaemonSet.apps', n, 'calico-node') != null) ? 'Calico' :
    cluster.find('DaemonSet.apps', 'kube-system', 'cilium') != null && cluster.data('ConfigMap', 'kube-system', 'cilium-config').get('ipam', '') != 'eni' ? 'Cilium' : ''}
  called: >-
    ${(cluster.list('ValidatingWebhookConfiguration.admissionregistration.k8s.io', '') + cluster.list('MutatingWebhookConfiguration.admissionregistration.k8s.io', '')).map(c,
    c.get('webhooks', []).map(w, w.clientConfig.get('service', {}))).flatten() +
    cluster.list('APIService.apiregistration.k8s.io', '').map(a, a.spec.get('service', {}))}
  served: >-
    ${cluster.list('Service', home).filter(s, s.spec.get('selector', {}) != {} && {'matchLabels': s.spec.selector}.selects(object.metadata.get('labels', {})) &&
    called.exists(c, c.get('namespace', '') == home && c.name == s.metadata.name)).map(s, s.metadata.name)}
rules:
  # The pod itself runs, and routes that no object shows may lead to it, so this is no error.
  - name: webhook-on-overlay
    source: overlay
    stage: start
    when: ${!object.spec.get('hostNetwork', false) && overlay != '' && served != []}
    severity: warning
    field: spec.hostNetwork
    message: the API server calls it through Service ${few(served)}, and the control plane of EKS cannot reach the addresses that ${overlay} gives to pods
    advice: "Set hostNetwork: true, and have it listen on a port that is free on the nodes: 10250 is the kubelet's."
