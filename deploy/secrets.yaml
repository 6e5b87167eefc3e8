# Optional. With it willrun finds missing Secrets and keys, reads Helm's releases, and serves a chart's lookup.
#
# IT GRANTS THE VALUE OF EVERY SECRET where it is bound: Kubernetes has no right to see only names or keys.
# willrun prints and saves none, but whoever holds these credentials can. Prefer a RoleBinding in each namespace
# that you install into.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: willrun-secrets
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list]
