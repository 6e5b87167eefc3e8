# What `cis report` reads in the Jobs' namespace: bind it there with a RoleBinding. willrun-read includes it.
# kube-bench's log quotes the command lines and configuration of each node's components.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: willrun-cis-results
rules:
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list]
- apiGroups: [""]
  resources: [events, pods]
  verbs: [get, list]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
