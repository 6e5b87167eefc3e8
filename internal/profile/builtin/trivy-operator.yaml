apiVersion: profile.willrun/v1
kind: Operator
name: trivy-operator
summary: A node-collector Job for each node, the scan Jobs, and a report for every node.
sources:
  node: aquasecurity/trivy-operator, pkg/configauditreport/controller/node.go, at each tag from v0.18.5 to v0.20.0 and at 1006872c (after v0.32.0)
  job: aquasecurity/trivy-kubernetes at c34c04e, pkg/jobs/builder.go and pkg/jobs/template/node-collector.yaml
  scan: aquasecurity/trivy-operator at 1006872c, pkg/vulnerabilityreport/builder.go and controller/workload.go, pkg/plugins/trivy
  config: aquasecurity/trivy-operator at 1006872c, pkg/trivyoperator/config.go, pkg/plugins/trivy/config.go, deploy/helm/templates/configmaps
  start: aquasecurity/trivy-operator at 1006872c, pkg/operator/operator.go; the checksum in deploy/helm/templates/deployment.yaml covers another ConfigMap
  split: aquasecurity/trivy-operator, pull request 2006, released in v0.20.0 and chart 0.22.0
  predicate: aquasecurity/trivy-operator at 1006872c, pkg/operator/predicate/predicate.go
  reports: aquasecurity/trivy-operator, pkg/infraassessment/builder.go
  parsing: aquasecurity/trivy-operator at 1006872c, pkg/operator/etc/config.go and pkg/plugins/trivy/config.go
reads:
  kinds: [ClusterInfraAssessmentReport.aquasecurity.github.io]
  configMaps: [trivy-operator, trivy-operator-config, trivy-operator-trivy-config]
  env: [OPERATOR_*_ENABLED, OPERATOR_NAMESPACE, OPERATOR_SERVICE_ACCOUNT, OPERATOR_TARGET_NAMESPACES, OPERATOR_EXCLUDE_NAMESPACES]
  fields:
    ClusterInfraAssessmentReport.aquasecurity.github.io: []
    ConfigMap/trivy-operator: [scanJob.*, nodeCollector.*, node.collector.*, vulnerabilityReports.scanJobsInSameNamespace]
    ConfigMap/trivy-operator-config: [OPERATOR_*_ENABLED, OPERATOR_*NAMESPACE*, OPERATOR_SERVICE_ACCOUNT]
    ConfigMap/trivy-operator-trivy-config: [trivy.resources.*, trivy.repository, trivy.tag, trivy.imagePullPolicy, trivy.command, trivy.mode, trivy.sslCertDir]
detect:
  kinds: [Deployment]
  image: trivy-operator
versions: ">=0.18.5 <0.33"
proved: 0.32.0
readOnce:
  - {configMap: trivy-operator, source: start}

variables:
  home: ${env.get('OPERATOR_NAMESPACE', ns)}
  account: ${env.get('OPERATOR_SERVICE_ACCOUNT', 'trivy-operator')}
  # A key of the Secret wins over the ConfigMap's.
  config: ${merge(cluster.data('ConfigMap', home, 'trivy-operator'), cluster.data('Secret', home, 'trivy-operator'))}
  trivy: ${cluster.data('ConfigMap', home, 'trivy-operator-trivy-config')}
  disabled: >-
    ${['CONFIG_AUDIT_SCANNER', 'INFRA_ASSESSMENT_SCANNER', 'VULNERABILITY_SCANNER', 'EXPOSED_SECRET_SCANNER', 'SBOM_GENERATION']
    .filter(name, env.get('OPERATOR_' + name + '_ENABLED', 'true').lowerAscii() in ['false', 'f', '0'])}
  collects: ${!('CONFIG_AUDIT_SCANNER' in disabled || 'INFRA_ASSESSMENT_SCANNER' in disabled)}
  scans: ${!['VULNERABILITY_SCANNER', 'EXPOSED_SECRET_SCANNER', 'SBOM_GENERATION'].all(name, name in disabled)}
  split: ${version.atLeast('0.20.0')}
  pinned: ${config.get('node.collector.nodeSelector', 'true') == 'true'}
  # A node is left out if it has every pair of excludeNodes.
  meant: >-
    ${nodes.filter(n, n.metadata.?labels[?'kubernetes.io/os'].orValue('') == 'linux' &&
    (excludeNodes == null || !excludeNodes.all(key, value, n.metadata.labels.get(key, null) == value)))}
  meantNames: ${set(meant.map(n, n.metadata.name))}
  reported: >-
    ${set(cluster.list('ClusterInfraAssessmentReport.aquasecurity.github.io', '').map(r,
    r.metadata.?labels[?'trivy-operator.resource.name'].or(r.metadata.?annotations[?'trivy-operator.resource.name'])
    .orValue(r.metadata.name.replace('node-', '', 1))))}
  resources:
    requests: {cpu: "${cpuRequest}", memory: "${memoryRequest}", ephemeral-storage: "${trivy.get('trivy.resources.requests.ephemeral-storage', null)}"}
    limits: {cpu: "${cpuLimit}", memory: "${memoryLimit}", ephemeral-storage: "${trivy.get('trivy.resources.limits.ephemeral-storage', null)}"}
  hostPaths:
    - [var-lib-etcd, /var/lib/etcd]
    - [var-lib-kubelet, /var/lib/kubelet]
    - [var-lib-kube-scheduler, /var/lib/kube-scheduler]
    - [var-lib-kube-controller-manager, /var/lib/kube-controller-manager]
    - [etc-systemd, /etc/systemd]
    - [lib-systemd, /lib/systemd]
    - [etc-kubernetes, /etc/kubernetes]
    - [etc-cni-netd, /etc/cni/net.d/]

settings:
  scanTolerations:
    text: ${config.get('scanJob.tolerations', '')}
    as: tolerations
    written: scanJob.tolerations in ConfigMap trivy-operator
    value: trivyOperator.scanJobTolerations
    source: config
  collectorTolerations:
    text: ${config.get('nodeCollector.tolerations', '')}
    as: tolerations
    written: nodeCollector.tolerations in ConfigMap trivy-operator
    value: nodeCollector.tolerations
    source: split
  affinity:
    text: "${version.atLeast('0.19.1') ? config.get('scanJob.affinity', '') : ''}"
    as: affinity
    written: scanJob.affinity in ConfigMap trivy-operator
    value: trivyOperator.scanJobAffinity
    source: node
  nodeSelector:
    text: ${config.get('scanJob.nodeSelector', '')}
    as: stringMap
    written: scanJob.nodeSelector in ConfigMap trivy-operator
    value: trivyOperator.scanJobNodeSelector
    source: config
  excludeNodes:
    text: ${config.get('nodeCollector.excludeNodes', '')}
    as: pairs
    written: nodeCollector.excludeNodes in ConfigMap trivy-operator
    value: nodeCollector.excludeNodes
    source: predicate
  volumes:
    text: ${config.get('nodeCollector.volumes', '')}
    as: volumes
    written: nodeCollector.volumes in ConfigMap trivy-operator
    value: nodeCollector.volumes
    source: config
  volumeMounts:
    text: ${config.get('nodeCollector.volumeMounts', '')}
    as: volumeMounts
    written: nodeCollector.volumeMounts in ConfigMap trivy-operator
    value: nodeCollector.volumeMounts
    source: config
  customVolumes:
    text: ${config.get('scanJob.customVolumes', '')}
    as: volumes
    written: scanJob.customVolumes in ConfigMap trivy-operator
    value: trivyOperator.scanJobCustomVolumes
    source: config
  customMounts:
    text: ${config.get('scanJob.customVolumesMount', '')}
    as: volumeMounts
    written: scanJob.customVolumesMount in ConfigMap trivy-operator
    value: trivyOperator.scanJobCustomVolumesMount
    source: config
  podSecurity:
    text: ${config.get('scanJob.podTemplatePodSecurityContext', '')}
    as: podSecurityContext
    written: scanJob.podTemplatePodSecurityContext in ConfigMap trivy-operator
    value: trivyOperator.scanJobPodTemplatePodSecurityContext
    source: config
  containerSecurity:
    text: ${config.get('scanJob.podTemplateContainerSecurityContext', '')}
    as: securityContext
    written: scanJob.podTemplateContainerSecurityContext in ConfigMap trivy-operator
    value: trivyOperator.scanJobPodTemplateContainerSecurityContext
    source: config
  annotations:
    text: ${config.get('scanJob.annotations', '')}
    as: pairs
    written: scanJob.annotations in ConfigMap trivy-operator
    value: trivyOperator.scanJobAnnotations
    source: config
  podLabels:
    text: ${config.get('scanJob.podTemplateLabels', '').split(',').filter(pair, pair != '').join(',')}
    as: pairs
    written: scanJob.podTemplateLabels in ConfigMap trivy-operator
    value: trivyOperator.scanJobPodTemplateLabels
    source: config
  cpuRequest:
    text: ${trivy.get('trivy.resources.requests.cpu', '')}
    as: quantity
    written: trivy.resources.requests.cpu in ConfigMap trivy-operator-trivy-config
    value: trivy.resources.requests.cpu
    source: config
  memoryRequest:
    text: ${trivy.get('trivy.resources.requests.memory', '')}
    as: quantity
    written: trivy.resources.requests.memory in ConfigMap trivy-operator-trivy-config
    value: trivy.resources.requests.memory
    source: config
  cpuLimit:
    text: ${trivy.get('trivy.resources.limits.cpu', '')}
    as: quantity
    written: trivy.resources.limits.cpu in ConfigMap trivy-operator-trivy-config
    value: trivy.resources.limits.cpu
    source: config
  memoryLimit:
    text: ${trivy.get('trivy.resources.limits.memory', '')}
    as: quantity
    written: trivy.resources.limits.memory in ConfigMap trivy-operator-trivy-config
    value: trivy.resources.limits.memory
    source: config

workloads:
  - source: job
    when: ${collects}
    perNode:
      # Taints, cordons and readiness are not looked at. A node that has a report gets no Job.
      when: ${node.metadata.name in meantNames && !(node.metadata.name in reported)}
      pin: "${pinned ? 'hostname' : 'none'}"
    object:
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: node-collector
        namespace: ${home}
        labels: {app.kubernetes.io/managed-by: trivy-operator, node-info.collector: Trivy, trivy-operator.resource.kind: Node}
      spec:
        backoffLimit: 0
        completions: 1
        activeDeadlineSeconds: 300
        template:
          metadata:
            labels: {app: node-collector}
            annotations: ${annotations}
          spec:
            restartPolicy: Never
            hostPID: true
            serviceAccountName: ${account}
            automountServiceAccountToken: true
            tolerations: "${split ? collectorTolerations : scanTolerations}"
            affinity: ${affinity}
            priorityClassName: ${config.get('scanJob.podPriorityClassName', null)}
            securityContext: "${podSecurity != null ? podSecurity : {'runAsUser': 0, 'runAsGroup': 0, 'seccompProfile': {'type': 'RuntimeDefault'}}}"
            imagePullSecrets: "${[config[?'node.collector.imagePullSecret'].orValue('')].filter(name, name != '' && !hidden(name)).map(name, {'name': name})}"
            containers:
              - name: node-collector
                image: ${config.get('node.collector.imageRef', 'ghcr.io/aquasecurity/node-collector:0.3.1')}
                command: [node-collector]
                resources: >-
                  ${version.atLeast('0.19.1') ? resources :
                  {'requests': {'cpu': '50m', 'memory': '50M'}, 'limits': {'cpu': '100m', 'memory': '100M'}}}
                securityContext: >-
                  ${containerSecurity != null ? containerSecurity :
                  {'privileged': false, 'allowPrivilegeEscalation': false, 'readOnlyRootFilesystem': true, 'capabilities': {'drop': ['all']}}}
                volumeMounts: >-
                  ${volumeMounts != null && volumeMounts != [] ? volumeMounts : hostPaths.map(p, {'name': p[0], 'mountPath': p[1], 'readOnly': true})}
            volumes: "${volumes != null && volumes != [] ? volumes : hostPaths.map(p, {'name': p[0], 'hostPath': {'path': p[1]}})}"
    fields:
      - {field: tolerations, value: "${split ? 'nodeCollector.tolerations' : 'trivyOperator.scanJobTolerations'}"}
      - {field: nodeSelector, value: nodeCollector.useNodeSelector, syntax: "true or false; nodeCollector.excludeNodes leaves nodes out"}
      - {field: affinity, value: trivyOperator.scanJobAffinity}
      - {field: volumes, value: nodeCollector.volumes}
      - {field: priorityClassName, value: trivyOperator.scanJobPodPriorityClassName}
      - {field: securityContext, value: trivyOperator.scanJobPodTemplatePodSecurityContext}
      - {field: containers.securityContext, value: trivyOperator.scanJobPodTemplateContainerSecurityContext}
      - {field: containers.resources, value: "${version.atLeast('0.19.1') ? 'trivy.resources' : ''}"}

  # There is one Job for each workload of the cluster. They differ in their number of containers, so the smallest stands for all.
  - source: scan
    forEach: >-
      ${config.get('vulnerabilityReports.scanJobsInSameNamespace', '') != 'true' ? [home] :
      cel.bind(targets, env.get('OPERATOR_TARGET_NAMESPACES', ''), cel.bind(excluded, env.get('OPERATOR_EXCLUDE_NAMESPACES', ''),
      cluster.list('Namespace', '').map(n, n.metadata.name).filter(name,
      (targets != '' ? name in targets.split(',') : !excluded.split(',').exists(glob, name.matches('^' + glob.trim().replace('*', '.*') + '$'))) &&
      cluster.list('Pod', name) != [])))}
    variables:
      scanLabels:
        app.kubernetes.io/managed-by: trivy-operator
        vulnerabilityReport.scanner: Trivy
        trivy-operator.resource.kind: unknown
        trivy-operator.resource.name: unknown
        trivy-operator.resource.namespace: unknown
      certificates: ${trivy.get('trivy.sslCertDir', '')}
      mounts: >-
        ${[{'name': 'tmp', 'mountPath': '/tmp'}] + (certificates != '' ? [{'name': 'ssl-cert-dir', 'mountPath': '/var/ssl-cert', 'readOnly': true}] : []) +
        (customMounts != null ? customMounts : [])}
      scanner:
        image: ${trivy.get('trivy.repository', 'ghcr.io/aquasecurity/trivy')}:${trivy.get('trivy.tag', 'latest')}
        imagePullPolicy: ${trivy.get('trivy.imagePullPolicy', null)}
        resources: ${resources}
        securityContext: ${containerSecurity}
        volumeMounts: ${mounts}
    when: ${scans}
    doubt: "${trivy.get('trivy.command', 'image') == 'image' ? '' : 'a filesystem scan is bound to the node of the workload that it scans'}"
    object:
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: scan-vulnerabilityreport
        namespace: ${item}
        labels: {app.kubernetes.io/managed-by: trivy-operator, vulnerabilityReport.scanner: Trivy}
      spec:
        backoffLimit: 0
        completions: 1
        activeDeadlineSeconds: 300
        template:
          metadata:
            labels: ${merge(scanLabels, podLabels)}
            annotations: ${annotations}
          spec:
            restartPolicy: Never
            serviceAccountName: "${item == home ? account : null}"
            automountServiceAccountToken: ${config.get('scanJob.automountServiceAccountToken', '') == 'true'}
            tolerations: ${scanTolerations}
            nodeSelector: ${nodeSelector}
            affinity: >-
              ${affinity != null ? affinity : {'nodeAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': {'nodeSelectorTerms':
              [{'matchExpressions': [{'key': 'kubernetes.io/os', 'operator': 'In', 'values': ['linux']}]}]}}}}
            priorityClassName: ${config.get('scanJob.podPriorityClassName', null)}
            securityContext: ${podSecurity}
            initContainers: "${trivy.get('trivy.mode', 'Standalone') == 'Standalone' ? [merge(scanner, {'name': 'download-db'})] : null}"
            containers:
              - "${merge(scanner, {'name': 'scan'})}"
            volumes: >-
              ${[{'name': 'tmp', 'emptyDir': {}}] + (customVolumes != null ? customVolumes : []) +
              (certificates != '' ? [{'name': 'ssl-cert-dir', 'hostPath': {'path': certificates}}] : [])}
    fields:
      - {field: tolerations, value: trivyOperator.scanJobTolerations}
      - {field: nodeSelector, value: trivyOperator.scanJobNodeSelector}
      - {field: affinity, value: trivyOperator.scanJobAffinity}
      - {field: volumes, value: trivyOperator.scanJobCustomVolumes}
      - {field: priorityClassName, value: trivyOperator.scanJobPodPriorityClassName}
      - {field: securityContext, value: trivyOperator.scanJobPodTemplatePodSecurityContext}
      - {field: containers.securityContext, value: trivyOperator.scanJobPodTemplateContainerSecurityContext}
      - {field: containers.resources, value: trivy.resources}

checks:
  - name: toleration-key-moved
    source: split
    when: >-
      ${collects && split && scanTolerations != null && collectorTolerations == null && meant.exists(n, !(n.metadata.name in reported) &&
      n.spec.?taints.orValue([]).exists(t, t.effect != 'PreferNoSchedule' && scanTolerations.exists(o, o.?key.orValue(t.key) == t.key)))}
    severity: warning
    value: trivyOperator.scanJobTolerations
    message: >-
      trivyOperator.scanJobTolerations no longer reaches the node-collector: since chart 0.22.0 (operator 0.20.0) that takes
      nodeCollector.tolerations, with no fallback
    advice: Give the same list as nodeCollector.tolerations.
  - name: collector-not-pinned
    source: job
    code: addon-coverage
    when: ${collects && !pinned && size(meant) > 1}
    severity: warning
    value: nodeCollector.useNodeSelector
    message: with nodeCollector.useNodeSelector off, a node-collector may run on any node, and its result is still filed under the node that it was made for
    advice: Set nodeCollector.useNodeSelector to true, and give tainted nodes a toleration.
  - name: nodes-left-out
    source: predicate
    code: addon-coverage
    when: ${collects && size(meant) < size(nodes)}
    severity: info
    nodes: ${nodes.map(n, n.metadata.name).filter(name, !(name in meantNames))}
    message: >-
      it never scans ${few(nodes.map(n, n.metadata.name).filter(name, !(name in meantNames)))}: it leaves out a node that lacks the label
      kubernetes.io/os=linux${excludeNodes != null ? ', or that has every label of nodeCollector.excludeNodes' : ''}
    advice: Nothing, if that is meant.

outcome:
  source: reports
  description: a ClusterInfraAssessmentReport for every node
  when: ${collects}
  unknown: >-
    ${env.get('OPERATOR_ALTERNATE_REPORT_STORAGE_ENABLED', 'false') == 'true' ? 'the operator writes its reports to files' :
    cluster.complete('ClusterInfraAssessmentReport.aquasecurity.github.io', '') ? '' : 'the reports could not be read, or the snapshot may have left them out'}
  forEach: ${meant}
  done: ${item.metadata.name in reported}
  missing: nodes were never scanned
  workload: node-collector
  advice: >-
    By today's settings nothing keeps the node-collector off them. It scans one node at a time, so they may be next. If ConfigMap
    trivy-operator has changed since the operator started, run `kubectl -n ${ns} rollout restart deployment/${operator.metadata.name}`.

rules:
  - name: duration-invalid
    any:
      env OPERATOR_*_TTL: &notDuration {matches: '^[1-9]\d*[dw]?$'}
      env OPERATOR_SCAN_JOB_TIMEOUT: *notDuration
      env OPERATOR_SCAN_JOB_RETRY_AFTER: *notDuration
    message: <setting> is in days or has no unit, which the operator cannot read, so it exits at start
    advice: Write the time in hours, minutes or seconds, as in 168h.
    source: parsing
  - name: server-without-url
    when:
      ConfigMap/trivy-operator-trivy-config trivy.mode: ClientServer
      ConfigMap/trivy-operator-trivy-config trivy.serverURL: empty
    helm: trivy.serverURL
    message: it is in the mode ClientServer and has no server's URL, so it scans no image
    advice: Set trivy.serverURL, or operator.builtInTrivyServer.
    source: parsing
