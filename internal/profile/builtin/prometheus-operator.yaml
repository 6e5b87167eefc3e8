apiVersion: profile.willrun/v1
kind: Operator
name: prometheus-operator
summary: What selects each monitor and rule, what a monitor scrapes, and the StatefulSets of Prometheus and Alertmanager.
sources:
  prometheus: prometheus-operator/prometheus-operator at 6adcebc50 (0.93.0), pkg/prometheus/server/statefulset.go and pkg/prometheus/common.go
  alertmanager: prometheus-operator/prometheus-operator at 6adcebc50 (0.93.0), pkg/alertmanager/statefulset.go
  reloader: >-
    prometheus-operator/prometheus-operator, pkg/operator/config_reloader.go and config.go at 6adcebc50; the defaults in cmd/operator/main.go
    at v0.68.0, v0.70.0, v0.75.0 and v0.80.0
  chart: prometheus-community/helm-charts, kube-prometheus-stack, values.yaml and templates/prometheus-operator/deployment.yaml
  flags: prometheus-operator/prometheus-operator at 6adcebc50, cmd/operator/main.go
  selection: prometheus-operator/prometheus-operator at 6adcebc50, the selectors in pkg/apis/monitoring/v1, and pkg/prometheus/resource_selector.go
  scraping: prometheus-operator/prometheus-operator at 6adcebc50, pkg/prometheus/promcfg.go
  rbac: prometheus-operator/prometheus-operator at 6adcebc50, Documentation/platform/rbac.md
  kubelet: prometheus-operator/prometheus-operator at 6adcebc50, pkg/kubelet/controller.go
reads:
  kinds: [Prometheus.monitoring.coreos.com, Alertmanager.monitoring.coreos.com]
  flags: [config-reloader-*, "*-instance-namespaces", "*-instance-selector"]
  fields:
    Prometheus.monitoring.coreos.com: &read
      - spec.{image,version,imagePullPolicy,imagePullSecrets,replicas,shards,portName,serviceName,podManagementPolicy,podMetadata}
      - spec.{serviceAccountName,securityContext,nodeSelector,tolerations,affinity,topologySpreadConstraints,schedulerName,priorityClassName}
      - spec.{resources,storage,secrets,configMaps,volumes,volumeMounts,containers,initContainers,thanos.image,thanos.resources}
    Alertmanager.monitoring.coreos.com: *read
detect:
  kinds: [Deployment]
  image: prometheus-operator
versions: ">=0.68 <0.94"

group: monitoring.coreos.com
controller:
  kinds: "*"
  namespaces: ${flags.get('namespaces', '')}
  except: ${flags.get('deny-namespaces', '')}
  namespacesOf:
    Prometheus: ${flags.get('prometheus-instance-namespaces', '')}
    PrometheusAgent: ${flags.get('prometheus-instance-namespaces', '')}
    Alertmanager: ${flags.get('alertmanager-instance-namespaces', '')}
    AlertmanagerConfig: ${flags.get('alertmanager-config-namespaces', '')}
    ThanosRuler: ${flags.get('thanos-ruler-instance-namespaces', '')}
  alone: true
  class: >-
    ${flags.get('controller-id', '')} ${flags.get('prometheus-instance-selector', '')} ${flags.get('prometheus-instance-namespaces', '')}
  others: grafana/(alloy|agent)|victoriametrics/operator|target-allocator|opentelemetry-operator
  source: flags

references:
  - name: service-monitors
    from: ServiceMonitor
    selectedBy: [Prometheus, PrometheusAgent]
    field: spec.serviceMonitorSelector
    in: {selector: spec.serviceMonitorNamespaceSelector}
    effect: nothing is scraped
    source: selection
  - name: pod-monitors
    from: PodMonitor
    selectedBy: [Prometheus, PrometheusAgent]
    field: spec.podMonitorSelector
    in: {selector: spec.podMonitorNamespaceSelector}
    effect: nothing is scraped
    source: selection
  - name: probes
    from: Probe
    selectedBy: [Prometheus, PrometheusAgent]
    field: spec.probeSelector
    in: {selector: spec.probeNamespaceSelector}
    effect: nothing is probed
    source: selection
  - name: scrape-configs
    from: ScrapeConfig
    selectedBy: [Prometheus, PrometheusAgent]
    field: spec.scrapeConfigSelector
    in: {selector: spec.scrapeConfigNamespaceSelector}
    effect: nothing is scraped
    source: selection
  - name: rules
    from: PrometheusRule
    selectedBy: [Prometheus, ThanosRuler]
    field: spec.ruleSelector
    in: {selector: spec.ruleNamespaceSelector}
    effect: its rules are never evaluated
    source: selection
  - name: alertmanager-configs
    from: AlertmanagerConfig
    selectedBy: Alertmanager
    field: spec.alertmanagerConfigSelector
    in: {selector: spec.alertmanagerConfigNamespaceSelector}
    effect: its routes are not used
    source: selection
  - name: global-configuration
    from: Alertmanager
    field: spec.alertmanagerConfiguration.name
    names: AlertmanagerConfig
    effect: the operator makes no configuration for it
    source: selection
  - name: services
    from: ServiceMonitor
    field: spec.selector
    selects: Service
    in: {all: spec.namespaceSelector.any, names: spec.namespaceSelector.matchNames}
    ports: spec.endpoints.port
    effect: nothing is scraped
    source: scraping
  - name: pods
    from: PodMonitor
    field: spec.selector
    selects: Pod
    in: {all: spec.namespaceSelector.any, names: spec.namespaceSelector.matchNames}
    ports: spec.podMetricsEndpoints.port
    effect: nothing is scraped
    source: scraping
  - name: credentials
    from: [ServiceMonitor, PodMonitor]
    field:
      - spec.*.basicAuth.*
      - spec.*.bearerTokenSecret
      - spec.*.authorization.credentials
      - spec.*.tlsConfig.*.secret
      - spec.*.tlsConfig.keySecret
    names: Secret
    effect: the operator leaves the whole monitor out
    severity: warning
    source: selection
  - name: additional-configuration
    from: [Prometheus, PrometheusAgent]
    field: [spec.additionalScrapeConfigs, spec.additionalAlertManagerConfigs, spec.additionalAlertRelabelConfigs]
    names: Secret
    effect: the operator makes no configuration for it
    source: prometheus
  - name: alertmanager-service
    from: Prometheus
    field: spec.alerting.alertmanagers
    names: Service
    effect: no alert is sent
    severity: warning
    source: scraping

makes:
  - kind: Service
    name: kubelet
    namespace: kube-system
    labels: {k8s-app: kubelet, app.kubernetes.io/name: kubelet, app.kubernetes.io/managed-by: prometheus-operator}
    source: kubelet
  - {from: Prometheus, kind: Service, name: prometheus-operated, labels: {operated-prometheus: "true"}, source: prometheus}
  - {from: Alertmanager, kind: Service, name: alertmanager-operated, labels: {operated-alertmanager: "true"}, source: alertmanager}

rights:
  - name: discover-services
    for: ServiceMonitor
    account: spec.serviceAccountName
    unless: {spec.ignoreNamespaceSelectors: "true", spec.apiserverConfig: "*"}
    verbs: [list, watch]
    resources: [services, endpoints|endpointslices.discovery.k8s.io, pods]
    effect: it finds no target there
    source: rbac
  - name: discover-pods
    for: PodMonitor
    account: spec.serviceAccountName
    unless: {spec.ignoreNamespaceSelectors: "true", spec.apiserverConfig: "*"}
    verbs: [list, watch]
    resources: pods
    effect: it finds no target there
    source: rbac

variables:
  locked: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  # A flag of "0" leaves the request or the limit out.
  reloader:
    image: ${flags.get('prometheus-config-reloader', 'quay.io/prometheus-operator/prometheus-config-reloader:v' + version)}
    securityContext: ${locked}
    resources: >-
      ${{'requests': 'request', 'limits': 'limit'}.transformMap(field, word, {'cpu': '10m', 'memory': '50Mi'}
      .transformMap(name, otherwise, flags.get('config-reloader-' + name + '-' + word, otherwise)).transformMap(name, size, size != '0', size))}
  # The objects that this operator watches, with what differs between the two kinds.
  watched: >-
    ${{'Prometheus': 'prometheus', 'Alertmanager': 'alertmanager'}.transformMap(kind, word,
    cel.bind(allowed, flags.get(word + '-instance-namespaces', flags.get('namespaces', '')),
    cluster.list(kind + '.monitoring.coreos.com', '').filter(o, !o.?spec.?paused.orValue(false) &&
    (allowed != '' ? o.metadata['namespace'] in allowed.split(',') : !(o.metadata['namespace'] in flags.get('deny-namespaces', '').split(','))))
    .map(o, range(o.?spec.?shards.orValue(1)).map(shard, {'object': o, 'word': word, 'shard': shard})).flatten()))}

workloads:
  - source: prometheus
    forEach: ${watched.Prometheus}
    variables: &variables
      spec: ${item.object.?spec.orValue({})}
      name: ${item.word}-${item.object.metadata.name}
      isServer: ${item.word == 'prometheus'}
      selector: >-
        ${merge({'app.kubernetes.io/managed-by': 'prometheus-operator', 'app.kubernetes.io/name': item.word,
        'app.kubernetes.io/instance': item.object.metadata.name, item.word: item.object.metadata.name},
        isServer ? {'operator.prometheus.io/name': item.object.metadata.name, 'operator.prometheus.io/shard': string(item.shard)} : null)}
      storage: "${spec.get('storage', {'emptyDir': {}})}"
      claimed: ${!has(storage.emptyDir) && !has(storage.ephemeral)}
      data: "${claimed ? storage.?volumeClaimTemplate.?metadata.?name.orValue(name + '-db') : name + '-db'}"
      ports: >-
        ${(spec.get('listenLocal', false) ? [] : [{'name': spec.get('portName', 'web'), 'containerPort': isServer ? 9090 : 9093}]) +
        (isServer ? [] : [{'name': 'mesh-tcp', 'containerPort': 9094}, {'name': 'mesh-udp', 'containerPort': 9094, 'protocol': 'UDP'}])}
      probe: "${spec.get('listenLocal', false) ? {'exec': {'command': ['sh']}} : {'httpGet': {'path': '/-/ready', 'port': ports[0].name}}}"
      # The operator writes the configuration itself, so its Secret is marked optional here.
      volumes:
        - {name: config, secret: {secretName: "${name}", optional: true}}
        - {name: config-out, emptyDir: {medium: Memory}}
      referenced: >-
        ${spec.get('secrets', []).transformList(i, n, {'name': 'secret-' + string(i), 'secret': {'secretName': n}}) +
        spec.get('configMaps', []).transformList(i, n, {'name': 'configmap-' + string(i), 'configMap': {'name': n}})}
      main:
        name: ${item.word}
        image: ${spec.get('image', 'quay.io/prometheus/' + item.word + ':' + spec.get('version', 'default'))}
        imagePullPolicy: ${spec.?imagePullPolicy}
        ports: ${ports}
        livenessProbe: ${probe}
        readinessProbe: ${probe}
        securityContext: ${locked}
        resources: "${merge(isServer ? null : {'requests': {'memory': '200Mi'}}, spec.get('resources', null))}"
        volumeMounts: >-
          ${[{'name': data, 'mountPath': '/' + item.word}] + spec.get('volumeMounts', []) +
          (volumes + referenced).map(v, {'name': v.name, 'mountPath': '/etc/' + item.word + '/' + v.name, 'readOnly': true})}
      thanos: >-
        ${has(spec.thanos) ? [{'name': 'thanos-sidecar', 'securityContext': locked, 'resources': spec.thanos.get('resources', null),
        'image': spec.thanos.get('image', flags.get('thanos-default-base-image', 'quay.io/thanos/thanos:default'))}] : []}
    owner: ${item.object}
    doubt: &doubt "${flags.get(item.word + '-instance-selector', '') != '' || 'controller-id' in flags ? 'this operator takes only some of these objects' : ''}"
    object: &statefulSet
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: "${item.shard == 0 ? name : name + '-shard-' + string(item.shard)}"
        namespace: ${item.object.metadata['namespace']}
        labels: ${merge(item.object.metadata.get('labels', null), selector)}
      spec:
        serviceName: ${spec.get('serviceName', item.word + '-operated')}
        replicas: ${spec.get('replicas', 1)}
        podManagementPolicy: ${spec.get('podManagementPolicy', 'Parallel')}
        selector: {matchLabels: "${selector}"}
        template:
          metadata:
            labels: ${merge(spec.?podMetadata.?labels.orValue({}), selector)}
            annotations: ${spec.?podMetadata.?annotations}
          spec:
            serviceAccountName: ${spec.?serviceAccountName}
            automountServiceAccountToken: ${spec.?automountServiceAccountToken}
            securityContext: ${spec.?securityContext}
            nodeSelector: ${spec.?nodeSelector}
            tolerations: ${spec.?tolerations}
            affinity: ${spec.?affinity}
            topologySpreadConstraints: >-
              ${spec.get('topologySpreadConstraints', []).map(c, merge(c.transformMap(key, value, key != 'additionalLabelSelectors', value),
              has(c.additionalLabelSelectors) ? {'labelSelector': {'matchLabels': selector.transformMap(key, value,
              c.additionalLabelSelectors == 'OnShard' || key != 'operator.prometheus.io/shard', value)}} : null))}
            schedulerName: ${spec.?schedulerName}
            priorityClassName: ${spec.?priorityClassName}
            hostNetwork: ${spec.?hostNetwork}
            hostUsers: ${spec.?hostUsers}
            imagePullSecrets: ${spec.?imagePullSecrets}
            initContainers: "${patchContainers([merge(reloader, {'name': 'init-config-reloader'})], spec.get('initContainers', []))}"
            containers: "${patchContainers([main, merge(reloader, {'name': 'config-reloader'})] + thanos, spec.get('containers', []))}"
            volumes: >-
              ${volumes + referenced + spec.get('volumes', []) +
              (claimed ? [] : [has(storage.emptyDir) ? {'name': data, 'emptyDir': storage.emptyDir} : {'name': data, 'ephemeral': storage.ephemeral}])}
        volumeClaimTemplates: >-
          ${claimed ? [{'metadata': merge(storage.?volumeClaimTemplate.?metadata.orValue({}), {'name': data}),
          'spec': merge({'accessModes': ['ReadWriteOnce']}, storage.?volumeClaimTemplate.?spec.orValue({}))}] : null}
    fields:
      - {field: tolerations, from: spec.tolerations, value: prometheus.prometheusSpec.tolerations}
      - {field: nodeSelector, from: spec.nodeSelector, value: prometheus.prometheusSpec.nodeSelector}
      - {field: affinity, from: spec.affinity, value: prometheus.prometheusSpec.affinity}
      - {field: topologySpreadConstraints, from: spec.topologySpreadConstraints, value: prometheus.prometheusSpec.topologySpreadConstraints}
      - {field: priorityClassName, from: spec.priorityClassName, value: prometheus.prometheusSpec.priorityClassName}
      - {field: securityContext, from: spec.securityContext, value: prometheus.prometheusSpec.securityContext}
      - {field: hostNetwork, from: spec.hostNetwork, value: prometheus.prometheusSpec.hostNetwork}
      - {field: volumes, from: spec.volumes, value: prometheus.prometheusSpec.volumes}
      - {field: storage, from: spec.storage, value: prometheus.prometheusSpec.storageSpec}
      - {field: containers.resources, from: spec.resources, value: prometheus.prometheusSpec.resources}
      - &reloaders {field: containers.resources, value: prometheusOperator.prometheusConfigReloader.resources, syntax: "the operator's --config-reloader-* flags, for the reloaders"}

  - source: alertmanager
    forEach: ${watched.Alertmanager}
    variables: *variables
    owner: ${item.object}
    doubt: *doubt
    object: *statefulSet
    fields:
      - {field: tolerations, from: spec.tolerations, value: alertmanager.alertmanagerSpec.tolerations}
      - {field: nodeSelector, from: spec.nodeSelector, value: alertmanager.alertmanagerSpec.nodeSelector}
      - {field: affinity, from: spec.affinity, value: alertmanager.alertmanagerSpec.affinity}
      - {field: topologySpreadConstraints, from: spec.topologySpreadConstraints, value: alertmanager.alertmanagerSpec.topologySpreadConstraints}
      - {field: priorityClassName, from: spec.priorityClassName, value: alertmanager.alertmanagerSpec.priorityClassName}
      - {field: securityContext, from: spec.securityContext, value: alertmanager.alertmanagerSpec.securityContext}
      - {field: volumes, from: spec.volumes, value: alertmanager.alertmanagerSpec.volumes}
      - {field: storage, from: spec.storage, value: alertmanager.alertmanagerSpec.storage}
      - {field: containers.resources, from: spec.resources, value: alertmanager.alertmanagerSpec.resources}
      - *reloaders
