apiVersion: v1
kind: Namespace
metadata: {name: trivy-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: trivy-operator, namespace: trivy-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: trivy-operator, namespace: trivy-system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: trivy-operator, namespace: trivy-system}
spec:
  selector: {matchLabels: {app: trivy-operator}}
  template:
    metadata: {labels: {app: trivy-operator}}
    spec:
      serviceAccountName: trivy-operator
      containers: [{name: operator, image: "registry.example/trivy-operator:0.19.2"}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: trivy-operator-6b7f9d5c8-q4n7x, namespace: trivy-system, labels: {app: trivy-operator}}
spec:
  nodeName: worker-1
  serviceAccountName: trivy-operator
  containers: [{name: operator, image: "registry.example/trivy-operator:0.19.2"}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: aquasecurity.github.io/v1alpha1
kind: ClusterInfraAssessmentReport
metadata: {name: node-worker-1, labels: {trivy-operator.resource.kind: Node, trivy-operator.resource.name: worker-1}}
---
apiVersion: aquasecurity.github.io/v1alpha1
kind: ClusterInfraAssessmentReport
metadata: {name: node-worker-2, labels: {trivy-operator.resource.kind: Node, trivy-operator.resource.name: worker-2}}
