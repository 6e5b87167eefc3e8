# What check, why, wait, audit, cis and snapshot read. It allows no change, and no Secret.
# It does show ConfigMaps, the environment values written in pods, and pods' logs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: willrun-read
rules:
# The core group is spelt out, since "*" would take in Secrets and the kubelets' API.
- apiGroups: [""]
  resources:
  - configmaps
  - endpoints
  - events
  - limitranges
  - namespaces
  - nodes
  - persistentvolumeclaims
  - persistentvolumes
  - pods
  - podtemplates
  - replicationcontrollers
  - resourcequotas
  - serviceaccounts
  - services
  verbs: [get, list, watch]
# The last lines of a container that crashes.
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [apps, batch]
  resources: ["*"]
  verbs: [get, list, watch]
# What admission and the scheduler go by, and the objects that an install may collide with.
- apiGroups:
  - admissionregistration.k8s.io
  - apiextensions.k8s.io
  - apiregistration.k8s.io
  - autoscaling
  - discovery.k8s.io
  - flowcontrol.apiserver.k8s.io
  - networking.k8s.io
  - node.k8s.io
  - policy
  - rbac.authorization.k8s.io
  - resource.k8s.io
  - scheduling.k8s.io
  - storage.k8s.io
  resources: ["*"]
  verbs: [get, list, watch]
# Gatekeeper's policies, and so Azure Policy's.
- apiGroups:
  - config.gatekeeper.sh
  - connection.gatekeeper.sh
  - constraints.gatekeeper.sh
  - expansion.gatekeeper.sh
  - externaldata.gatekeeper.sh
  - mutations.gatekeeper.sh
  - syncset.gatekeeper.sh
  - templates.gatekeeper.sh
  resources: ["*"]
  verbs: [get, list, watch]
# Kyverno, and other policy engines whose rules are named where they cannot be evaluated.
- apiGroups: [kyverno.io]
  resources: [clusterpolicies, policies, policyexceptions]
  verbs: [get, list, watch]
- apiGroups: [policies.kyverno.io, policies.kubewarden.io, policy.jspolicy.com]
  resources: ["*"]
  verbs: [get, list, watch]
# OpenShift's constraints, its quotas across projects, and its default node selector.
- apiGroups: [security.openshift.io, quota.openshift.io, config.openshift.io]
  resources: [securitycontextconstraints, clusterresourcequotas, schedulers]
  verbs: [get, list, watch]
# Whether a node can be added.
- apiGroups: [karpenter.sh]
  resources: [nodepools, provisioners]
  verbs: [get, list, watch]
# What the profiles of operators read.
- apiGroups: [aquasecurity.github.io, cert-manager.io, longhorn.io, monitoring.coreos.com]
  resources: [clusterinfraassessmentreports, issuers, clusterissuers, settings, prometheuses, alertmanagers]
  verbs: [get, list]
- apiGroups: [nvidia.com]
  resources: [clusterpolicies]
  verbs: [get, list]
# What Argo CD's projects allow, and what it has deployed.
- apiGroups: [argoproj.io]
  resources: [applications, applicationsets, appprojects]
  verbs: [get, list]
# What Flux deploys, and from where.
- apiGroups: [source.toolkit.fluxcd.io, kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
  resources: ["*"]
  verbs: [get, list, watch]
- apiGroups: [fluxcd.controlplane.io]
  resources: [resourcesets, resourcesetinputproviders]
  verbs: [get, list]
# What willrun's rules read besides. `make docs` writes the rest of this file.
- {apiGroups: ["bitnami.com"], resources: [sealedsecrets], verbs: [get, list, watch]}
- {apiGroups: ["cert-manager.io"], resources: [certificates], verbs: [get, list, watch]}
- {apiGroups: ["external-secrets.io"], resources: [externalsecrets], verbs: [get, list, watch]}
- {apiGroups: ["secrets-store.csi.x-k8s.io"], resources: [secretproviderclasses], verbs: [get, list, watch]}
- {apiGroups: ["secrets.hashicorp.com"], resources: [vaultdynamicsecrets], verbs: [get, list, watch]}
- {apiGroups: ["secrets.hashicorp.com"], resources: [vaultstaticsecrets], verbs: [get, list, watch]}
