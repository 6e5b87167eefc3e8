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
objects:
  - {apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fluxconfig-agent, namespace: flux-system}
    spec:
      selector: {matchLabels: {app: fluxconfig-agent}}
      template:
        metadata: {labels: {app: fluxconfig-agent}}
        spec:
          nodeSelector: {kubernetes.io/os: linux}
          containers:
            - {name: fluxconfig-agent, image: "mcr.microsoft.com/unknown/fluxconfig-agent:unknown"}
            - &logs
              name: fluent-bit
              image: mcr.microsoft.com/unknown/fluent-bit:unknown
              volumeMounts: [{name: varlog, mountPath: /var/log}, {name: varlibdockercontainers, mountPath: /var/lib/docker/containers}]
          volumes: &paths
            - {name: varlog, hostPath: {path: /var/log}}
            - {name: varlibdockercontainers, hostPath: {path: /var/lib/docker/containers}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fluxconfig-controller, namespace: flux-system}
    spec:
      selector: {matchLabels: {app: fluxconfig-controller}}
      template:
        metadata: {labels: {app: fluxconfig-controller}}
        spec:
          nodeSelector: {kubernetes.io/os: linux}
          containers:
            - {name: fluxconfig-controller, image: "mcr.microsoft.com/unknown/fluxconfig-controller:unknown"}
            - *logs
          volumes: *paths
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: source-controller, namespace: flux-system}
    spec:
      selector: {matchLabels: {app: source-controller}}
      template:
        metadata: {labels: {app: source-controller}}
        spec:
          nodeSelector: {kubernetes.io/os: linux}
          containers:
            - {name: source-controller, image: "mcr.microsoft.com/unknown/source-controller:unknown"}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: kustomize-controller, namespace: flux-system}
    spec:
      selector: {matchLabels: {app: kustomize-controller}}
      template:
        metadata: {labels: {app: kustomize-controller}}
        spec:
          nodeSelector: {kubernetes.io/os: linux}
          containers:
            - {name: kustomize-controller, image: "mcr.microsoft.com/unknown/kustomize-controller:unknown"}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: helm-controller, namespace: flux-system}
    spec:
      selector: {matchLabels: {app: helm-controller}}
      template:
        metadata: {labels: {app: helm-controller}}
        spec:
          nodeSelector: {kubernetes.io/os: linux}
          containers:
            - {name: helm-controller, image: "mcr.microsoft.com/unknown/helm-controller:unknown"}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: notification-controller, namespace: flux-system}
    spec:
      selector: {matchLabels: {app: notification-controller}}
      template:
        metadata: {labels: {app: notification-controller}}
        spec:
          nodeSelector: {kubernetes.io/os: linux}
          containers:
            - {name: notification-controller, image: "mcr.microsoft.com/unknown/notification-controller:unknown"}
