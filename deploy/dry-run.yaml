# Optional. With it willrun sends each pod as a server-side dry run, so that webhooks get their say.
#
# IT GRANTS REAL CREATION: Kubernetes has no right to make only dry runs. Whoever holds these credentials can run
# any pod that admission lets through, and so reach its namespace's Secrets. The controllers that they may
# impersonate create and delete pods in EVERY namespace, so treat a binding in kube-system, or a cluster-wide one,
# as cluster-admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: willrun-dry-run
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [create]
# Some rules depend on who asks, and a workload's pods are created by its controller.
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [impersonate]
  resourceNames:
  - cronjob-controller
  - daemon-set-controller
  - deployment-controller
  - ephemeral-volume-controller
  - job-controller
  - replicaset-controller
  - replication-controller
  - statefulset-controller
