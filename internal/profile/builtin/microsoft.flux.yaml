apiVersion: profile.willrun/v1
kind: Addon
name: microsoft.flux
summary: The pods of the Flux extension of AKS and Azure Arc, as far as they are public.
sources:
  reports: >-
    Azure/AKS-Construction issue 499 (January 2023) and Azure/AKS issue 4166 (March 2024) quote the two host paths. Microsoft's GitOps
    documentation names the Deployments and the Fluent Bit sidecars. No chart or whole pod is public: the images, the container that
    mounts the paths, and the absence of every other field are guesses.
basis: a reconstruction from public reports of January 2023 and March 2024, which give only the two host paths
known: [/var/log, /var/lib/docker/containers, varlog, varlibdockercontainers, hostPath, HostPath]
source: reports
objects: >-
  ${[{'apiVersion': 'v1', 'kind': 'Namespace', 'metadata': {'name': 'flux-system'}}] +
  ['fluxconfig-agent', 'fluxconfig-controller', 'source-controller', 'kustomize-controller', 'helm-controller', 'notification-controller'].map(name,
  cel.bind(paths, name.startsWith('fluxconfig-') ? [['varlog', '/var/log'], ['varlibdockercontainers', '/var/lib/docker/containers']] : [],
  {'apiVersion': 'apps/v1', 'kind': 'Deployment', 'metadata': {'name': name, 'namespace': 'flux-system'},
  'spec': {'selector': {'matchLabels': {'app': name}}, 'template': {'metadata': {'labels': {'app': name}}, 'spec': {
  'nodeSelector': {'kubernetes.io/os': 'linux'},
  'containers': [{'name': name, 'image': 'mcr.microsoft.com/unknown/' + name + ':unknown'}] + (paths == [] ? [] :
  [{'name': 'fluent-bit', 'image': 'mcr.microsoft.com/unknown/fluent-bit:unknown', 'volumeMounts': paths.map(p, {'name': p[0], 'mountPath': p[1]})}]),
  'volumes': paths.map(p, {'name': p[0], 'hostPath': {'path': p[1]}})}}}}))}
