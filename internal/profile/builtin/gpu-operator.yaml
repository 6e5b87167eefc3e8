apiVersion: profile.willrun/v1
kind: Operator
name: gpu-operator
summary: Whether NVIDIA's DaemonSets reach the nodes with GPUs, find containerd there, and have a driver for the node's system.
sources:
  operands: >-
    NVIDIA/gpu-operator at v23.3.0 and at a22dbf671 (after v26.7.0), applyCommonDaemonsetConfig in controllers/object_controls.go,
    gpuNodeLabels in controllers/state_manager.go, and assets/state-operator-validation
  socket: NVIDIA/gpu-operator at a22dbf671, controllers/object_controls.go; its issues 406, 522 and 238
  drivers: NVIDIA/gpu-operator issues 1623, 686, 1212, 2225, 647 and 418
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

rules:
  - name: containerd-elsewhere
    for: ClusterPolicy.nvidia.com
    when:
      platform: [k3s, rke2, microk8s, k0s]
      spec.toolkit.enabled: [true, unset]
      spec.toolkit.env.name: {none: [CONTAINERD_SOCKET, RUNTIME_SOCKET]}
    unless: {spec.cdi.nriPluginEnabled: true}
    severity: warning
    helm: toolkit.env
    message: its toolkit looks for containerd in the usual place, and this platform has it at <path containerd>, so no GPU is offered
    advice: Set CONTAINERD_SOCKET and CONTAINERD_CONFIG in toolkit.env.
    source: socket
  - name: no-driver-image
    for: ClusterPolicy.nvidia.com
    with:
      gpus:
        objects: Node
        where: {"metadata.labels[nvidia.com/gpu.deploy.driver]": [unset, "true"]}
    when:
      spec.driver.enabled: [true, unset]
      spec.driver.repository: [unset, nvcr.io/nvidia]
      gpus status.nodeInfo.osImage: ["Container-Optimized OS*", "Amazon Linux 2", "Debian*", "Talos*", "Buildroot*"]
    unless: {gpus status.nodeInfo.osImage: ["Ubuntu*", "Red Hat*"]}
    severity: warning
    helm: driver.enabled
    message: NVIDIA has no driver image for the nodes' operating system, so the driver's pod cannot be pulled unless the node has a driver
    advice: Install the driver on the nodes and set driver.enabled to false, or use Ubuntu nodes.
    source: drivers
