apiVersion: profile.willrun/v1
kind: Platform
name: openshift
title: OpenShift
summary: A project's node selector and a ClusterResourceQuota are gaps. SecurityContextConstraints are objects, and need no profile.
sources:
  plugins: >-
    openshift/kubernetes, openshift-kube-apiserver/admission/admissionenablement/register.go, which turns on
    OriginPodNodeEnvironment, PodNodeSelector and ClusterResourceQuota.
  csi: openshift/kubernetes, openshift-kube-apiserver/admission/storage/csiinlinevolumesecurity/admission.go
reads:
  kinds: [ClusterResourceQuota.quota.openshift.io, Scheduler.config.openshift.io]
detect:
  - label: node.openshift.io/os_id
  - kind: SecurityContextConstraints.security.openshift.io
variables:
  home: ${cluster.find('Namespace', '', object.metadata['namespace'])}
  notes: ${home.metadata.get('annotations', {})}
  projectSelector: >-
    ${'scheduler.alpha.kubernetes.io/node-selector' in notes ? notes['scheduler.alpha.kubernetes.io/node-selector'] :
    'openshift.io/node-selector' in notes ? notes['openshift.io/node-selector'] :
    (cluster.list('Scheduler.config.openshift.io', '').map(s, s.get('spec', {}).get('defaultNodeSelector', '')) + [''])[0]}
  levels: {privileged: 0, baseline: 1, restricted: 2}
  enforced: ${home.metadata.get('labels', {}).get('pod-security.kubernetes.io/enforce', 'restricted')}
  inlineDrivers: ${object.spec.get('volumes', []).filter(v, has(v.csi)).map(v, v.csi.driver)}
  driversAreKnown: ${cluster.complete('CSIDriver.storage.k8s.io', '') && cluster.complete('Namespace', '')}
rules:
  - name: inline-csi-volume
    source: csi
    stage: admit
    forEach: ${inlineDrivers}
    when: >-
      ${driversAreKnown && levels.get(enforced, 2) > levels.get(
      cluster.find('CSIDriver.storage.k8s.io', '', item).get('metadata', {}).get('labels', {})
      .get('security.openshift.io/csi-ephemeral-volume-profile', 'privileged'), 0)}
    severity: error
    field: spec.volumes
    message: OpenShift does not allow an inline volume of the CSI driver ${item} in a namespace at the level ${enforced}
    advice: If the driver is safe for such pods, label its CSIDriver security.openshift.io/csi-ephemeral-volume-profile=${enforced}.
unchecked:
  - source: csi
    forEach: ${inlineDrivers}
    when: ${!driversAreKnown && enforced != 'privileged'}
    what: the inline volume of the CSI driver ${item}
    why: OpenShift judges it by the labels of the CSIDriver and of the namespace, which were not read
  # After a dry run the pod has the selector.
  - source: plugins
    when: >-
      ${projectSelector.split(',').map(pair, pair.trim().split('=')).exists(pair,
      pair.size() > 1 && object.spec.get('nodeSelector', {}).get(pair[0], '?') != pair[1])}
    what: the node selector ${projectSelector} of project ${home.metadata.name}
    why: OpenShift adds it to every pod, and willrun does so only in a dry run; put it in the pod's own nodeSelector to have it checked
  - source: plugins
    forEach: ${cluster.list('ClusterResourceQuota.quota.openshift.io', '')}
    when: >-
      ${item.spec.selector.get('labels', {}).selects(home.metadata.get('labels', {})) &&
      item.spec.selector.get('annotations', {}).all(key, value, notes.get(key, '') == value)}
    what: ClusterResourceQuota ${item.metadata.name}
    why: willrun does not evaluate quotas across projects
