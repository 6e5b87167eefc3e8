apiVersion: profile.willrun/v1
kind: Operator
name: gpu-operator
summary: Whether NVIDIA's DaemonSets reach the nodes with GPUs. The validator, which every such node needs, stands for them all.
sources:
  operands: >-
    NVIDIA/gpu-operator at v23.3.0 and at a22dbf671 (after v26.7.0), applyCommonDaemonsetConfig in controllers/object_controls.go,
    gpuNodeLabels in controllers/state_manager.go, and assets/state-operator-validation
reads:
  kinds: [ClusterPolicy.nvidia.com]
  fields: {ClusterPolicy.nvidia.com: [spec.daemonsets.tolerations, spec.daemonsets.priorityClassName]}
detect:
  kinds: [Deployment]
  image: gpu-operator
versions: ">=23.3 <27"

workloads:
  - source: operands
    forEach: ${cluster.list('ClusterPolicy.nvidia.com', '')}
    variables:
      common: ${item.?spec.?daemonsets.orValue({})}
      # The operator opens its own namespace to privilege if told to, and on OpenShift brings constraints of its own.
      # There the stand-in asks for nothing, so that only its place is judged.
      opensItself: ${item.?spec.?psa.?enabled.orValue(false) || nodes.exists(n, 'node.openshift.io/os_id' in n.metadata.get('labels', {}))}
    owner: ${item}
    object:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: nvidia-operator-validator
        namespace: ${ns}
      spec:
        selector: {matchLabels: {app: nvidia-operator-validator}}
        template:
          metadata: {labels: {app: nvidia-operator-validator}}
          spec:
            # It selects a label that the operator puts on the nodes which have one of these.
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: >-
                    ${['nvidia.com/gpu.present', 'feature.node.kubernetes.io/pci-10de.present', 'feature.node.kubernetes.io/pci-0302_10de.present',
                    'feature.node.kubernetes.io/pci-0300_10de.present'].map(key, {'matchExpressions': [{'key': key, 'operator': 'In', 'values': ['true']},
                    {'key': 'nvidia.com/gpu.deploy.operands', 'operator': 'NotIn', 'values': ['false']}]})}
            tolerations: "${common.get('tolerations', []) != [] ? common.tolerations : [{'key': 'nvidia.com/gpu', 'operator': 'Exists', 'effect': 'NoSchedule'}]}"
            priorityClassName: "${common.get('priorityClassName', '') != '' ? common.priorityClassName : 'system-node-critical'}"
            containers:
              - name: nvidia-operator-validator
                image: ${container.image}
                securityContext: >-
                  ${!opensItself ? {'privileged': true} :
                  {'runAsNonRoot': true, 'allowPrivilegeEscalation': false, 'capabilities': {'drop': ['ALL']}, 'seccompProfile': {'type': 'RuntimeDefault'}}}
    fields:
      - {field: tolerations, value: daemonsets.tolerations, from: spec.daemonsets.tolerations}
      - {field: priorityClassName, value: daemonsets.priorityClassName, from: spec.daemonsets.priorityClassName}
