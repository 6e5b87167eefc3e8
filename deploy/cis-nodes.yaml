# What `cis report` reads across the cluster. willrun-read includes it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: willrun-cis-nodes
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list]
- apiGroups: [aquasecurity.github.io]
  resources: [clusterinfraassessmentreports]
  verbs: [get, list]
