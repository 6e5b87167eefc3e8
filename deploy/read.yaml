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
- {apiGroups: ["cilium.io"], resources: [ciliumclusterwidenetworkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["cilium.io"], resources: [ciliumloadbalancerippools], verbs: [get, list, watch]}
- {apiGroups: ["cilium.io"], resources: [ciliumnetworkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["crd.antrea.io"], resources: [clusternetworkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["crd.antrea.io"], resources: [networkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["crd.projectcalico.org"], resources: [globalnetworkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["crd.projectcalico.org"], resources: [globalnetworksets], verbs: [get, list, watch]}
- {apiGroups: ["crd.projectcalico.org"], resources: [hostendpoints], verbs: [get, list, watch]}
- {apiGroups: ["crd.projectcalico.org"], resources: [networkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["crd.projectcalico.org"], resources: [networksets], verbs: [get, list, watch]}
- {apiGroups: ["crd.projectcalico.org"], resources: [tiers], verbs: [get, list, watch]}
- {apiGroups: ["gateway.envoyproxy.io"], resources: [httproutefilters], verbs: [get, list, watch]}
- {apiGroups: ["gateway.networking.k8s.io"], resources: [grpcroutes], verbs: [get, list, watch]}
- {apiGroups: ["gateway.networking.k8s.io"], resources: [gateways], verbs: [get, list, watch]}
- {apiGroups: ["gateway.networking.k8s.io"], resources: [gatewayclasses], verbs: [get, list, watch]}
- {apiGroups: ["gateway.networking.k8s.io"], resources: [httproutes], verbs: [get, list, watch]}
- {apiGroups: ["gateway.networking.k8s.io"], resources: [referencegrants], verbs: [get, list, watch]}
- {apiGroups: ["gateway.networking.k8s.io"], resources: [tcproutes], verbs: [get, list, watch]}
- {apiGroups: ["gateway.networking.k8s.io"], resources: [tlsroutes], verbs: [get, list, watch]}
- {apiGroups: ["gateway.networking.k8s.io"], resources: [udproutes], verbs: [get, list, watch]}
- {apiGroups: ["gateway.nginx.org"], resources: [snippetsfilters], verbs: [get, list, watch]}
- {apiGroups: ["metallb.io"], resources: [ipaddresspools], verbs: [get, list, watch]}
- {apiGroups: ["monitoring.coreos.com"], resources: [podmonitors], verbs: [get, list, watch]}
- {apiGroups: ["monitoring.coreos.com"], resources: [servicemonitors], verbs: [get, list, watch]}
- {apiGroups: ["policy.networking.k8s.io"], resources: [adminnetworkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["policy.networking.k8s.io"], resources: [baselineadminnetworkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["policy.networking.k8s.io"], resources: [clusternetworkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["projectcalico.org"], resources: [globalnetworkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["projectcalico.org"], resources: [globalnetworksets], verbs: [get, list, watch]}
- {apiGroups: ["projectcalico.org"], resources: [hostendpoints], verbs: [get, list, watch]}
- {apiGroups: ["projectcalico.org"], resources: [networkpolicies], verbs: [get, list, watch]}
- {apiGroups: ["projectcalico.org"], resources: [networksets], verbs: [get, list, watch]}
- {apiGroups: ["projectcalico.org"], resources: [tiers], verbs: [get, list, watch]}
- {apiGroups: ["traefik.io"], resources: [middlewares], verbs: [get, list, watch]}
- {apiGroups: ["acid.zalan.do"], resources: [postgresqls], verbs: [get, list, watch]}
- {apiGroups: ["argoproj.io"], resources: [analysistemplates], verbs: [get, list, watch]}
- {apiGroups: ["bitnami.com"], resources: [sealedsecrets], verbs: [get, list, watch]}
- {apiGroups: ["ceph.rook.io"], resources: [cephclusters], verbs: [get, list, watch]}
- {apiGroups: ["cert-manager.io"], resources: [certificates], verbs: [get, list, watch]}
- {apiGroups: ["elasticsearch.k8s.elastic.co"], resources: [elasticsearches], verbs: [get, list, watch]}
- {apiGroups: ["external-secrets.io"], resources: [clusterexternalsecrets], verbs: [get, list, watch]}
- {apiGroups: ["external-secrets.io"], resources: [clustersecretstores], verbs: [get, list, watch]}
- {apiGroups: ["external-secrets.io"], resources: [externalsecrets], verbs: [get, list, watch]}
- {apiGroups: ["external-secrets.io"], resources: [secretstores], verbs: [get, list, watch]}
- {apiGroups: ["gateway.envoyproxy.io"], resources: [envoyproxies], verbs: [get, list, watch]}
- {apiGroups: ["grafana.integreatly.org"], resources: [grafanas], verbs: [get, list, watch]}
- {apiGroups: ["grafana.integreatly.org"], resources: [grafanafolders], verbs: [get, list, watch]}
- {apiGroups: ["kafka.strimzi.io"], resources: [kafkas], verbs: [get, list, watch]}
- {apiGroups: ["kafka.strimzi.io"], resources: [kafkaconnects], verbs: [get, list, watch]}
- {apiGroups: ["kafka.strimzi.io"], resources: [kafkausers], verbs: [get, list, watch]}
- {apiGroups: ["karpenter.k8s.aws"], resources: [ec2nodeclasses], verbs: [get, list, watch]}
- {apiGroups: ["keda.sh"], resources: [clustertriggerauthentications], verbs: [get, list, watch]}
- {apiGroups: ["keda.sh"], resources: [triggerauthentications], verbs: [get, list, watch]}
- {apiGroups: ["monitoring.coreos.com"], resources: [alertmanagerconfigs], verbs: [get, list, watch]}
- {apiGroups: ["monitoring.coreos.com"], resources: [probes], verbs: [get, list, watch]}
- {apiGroups: ["monitoring.coreos.com"], resources: [prometheusagents], verbs: [get, list, watch]}
- {apiGroups: ["monitoring.coreos.com"], resources: [prometheusrules], verbs: [get, list, watch]}
- {apiGroups: ["monitoring.coreos.com"], resources: [scrapeconfigs], verbs: [get, list, watch]}
- {apiGroups: ["monitoring.coreos.com"], resources: [thanosrulers], verbs: [get, list, watch]}
- {apiGroups: ["networking.istio.io"], resources: [gateways], verbs: [get, list, watch]}
- {apiGroups: ["opentelemetry.io"], resources: [instrumentations], verbs: [get, list, watch]}
- {apiGroups: ["opentelemetry.io"], resources: [opentelemetrycollectors], verbs: [get, list, watch]}
- {apiGroups: ["postgresql.cnpg.io"], resources: [clusters], verbs: [get, list, watch]}
- {apiGroups: ["postgresql.cnpg.io"], resources: [poolers], verbs: [get, list, watch]}
- {apiGroups: ["rabbitmq.com"], resources: [rabbitmqclusters], verbs: [get, list, watch]}
- {apiGroups: ["secrets-store.csi.x-k8s.io"], resources: [secretproviderclasses], verbs: [get, list, watch]}
- {apiGroups: ["secrets.hashicorp.com"], resources: [hcpvaultsecretsapps], verbs: [get, list, watch]}
- {apiGroups: ["secrets.hashicorp.com"], resources: [vaultauths], verbs: [get, list, watch]}
- {apiGroups: ["secrets.hashicorp.com"], resources: [vaultconnections], verbs: [get, list, watch]}
- {apiGroups: ["secrets.hashicorp.com"], resources: [vaultdynamicsecrets], verbs: [get, list, watch]}
- {apiGroups: ["secrets.hashicorp.com"], resources: [vaultpkisecrets], verbs: [get, list, watch]}
- {apiGroups: ["secrets.hashicorp.com"], resources: [vaultstaticsecrets], verbs: [get, list, watch]}
- {apiGroups: ["snapshot.storage.k8s.io"], resources: [volumesnapshotclasses], verbs: [get, list, watch]}
- {apiGroups: ["traefik.io"], resources: [traefikservices], verbs: [get, list, watch]}
- {apiGroups: ["trust.cert-manager.io"], resources: [bundles], verbs: [get, list, watch]}
- {apiGroups: ["velero.io"], resources: [backupstoragelocations], verbs: [get, list, watch]}
