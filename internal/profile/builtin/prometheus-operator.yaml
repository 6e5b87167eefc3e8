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
  version: >-
    prometheus-operator/prometheus-operator at v0.95.2, ParseTolerant in pkg/prometheus/promcfg.go and pkg/alertmanager/statefulset.go;
    docker-hardened-images/catalog issue 257
  rbac: prometheus-operator/prometheus-operator at 6adcebc50, Documentation/platform/rbac.md
  kubelet: prometheus-operator/prometheus-operator at 6adcebc50, pkg/kubelet/controller.go
reads:
  kinds: [Prometheus.monitoring.coreos.com, Alertmanager.monitoring.coreos.com]
  flags: [config-reloader-*, "{prometheus,alertmanager}-{default-base-image,instance-namespaces,instance-selector}"]
  fields:
    Prometheus.monitoring.coreos.com: &read
      - spec.{image,version,shards,paused,portName,listenLocal,podMetadata,topologySpreadConstraints,storage,secrets,configMaps}
      - spec.thanos.{image,version,resources}
    Alertmanager.monitoring.coreos.com: *read
detect:
  kinds: [Deployment]
  image: prometheus-operator
versions: ">=0.68 <0.94"
proved: 0.93.0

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

rules:
  - name: version-unreadable
    for: [Prometheus, Alertmanager]
    when: {spec.version: {matches: ., notMatches: '^\s*v?\d+(\.\d+|\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?)?\s*$'}}
    message: the operator cannot read <spec.version> as a version, so it makes no StatefulSet
    advice: Set spec.version to three numbers, such as v3.5.0. The image's tag belongs in spec.image.
    source: version

variables:
  locked: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  # A flag of "0" leaves the request or the limit out.
  reloader:
    image: ${flags.get('prometheus-config-reloader', 'quay.io/prometheus-operator/prometheus-config-reloader:v' + version)}
    securityContext: ${locked}
    resources: >-
      ${{'requests': 'request', 'limits': 'limit'}.transformMap(field, word, {'cpu': '10m', 'memory': '50Mi'}
      .transformMap(name, otherwise, flags.get('config-reloader-' + name + '-' + word, otherwise)).transformMap(name, size, size != '0', size))}
  hasProbes: ${flags.get('enable-config-reloader-probes', '') == 'true'}
  everywhere: >-
    ${flags.get('labels', '').split(',').map(pair, pair.split('=')).filter(pair, size(pair) == 2)
    .transformMapEntry(i, pair, {pair[0]: pair[1]})}

pods:
  - name: prometheus
    for: Prometheus
    unless: {spec.paused: true}
    each: ${range(object.?spec.?shards.orValue(1))}
    variables: &variables
      word: ${object.kind.lowerAscii()}
      release: "${spec.get('version', word == 'prometheus' ? 'v3.13.1' : 'v0.33.1')}"
      own: "${word == 'prometheus' ? {'operator.prometheus.io/name': object.metadata.name, 'operator.prometheus.io/shard': string(item)} : {}}"
      spec: ${object.get('spec', {})}
      name: ${word}-<metadata.name>
      image: ${spec.get('image', flags.get(word + '-default-base-image', 'quay.io/prometheus/' + word) + ':v' + number)}
      number: ${release.replace('v', '', 1)}
      selector: >-
        ${merge(merge(everywhere, own), {'app.kubernetes.io/managed-by': 'prometheus-operator', 'app.kubernetes.io/name': word,
        'app.kubernetes.io/instance': object.metadata.name, word: object.metadata.name})}
      labels: "${merge(merge({'app.kubernetes.io/version': number}, spec.?podMetadata.?labels.orValue({})), selector)}"
      isLocal: ${spec.get('listenLocal', false)}
      probe: "${isLocal ? {'exec': {'command': ['sh']}} : {'httpGet': {'path': '/-/ready', 'port': 9090}}}"
      reloaders:
        init:
          name: init-config-reloader
          ports: [{name: reloader-init, containerPort: 8081}]
        sidecar:
          name: config-reloader
          ports: "${isLocal ? null : [{'name': 'reloader-web', 'containerPort': 8080}]}"
          livenessProbe: "${hasProbes ? {'tcpSocket': {'port': 8080}} : null}"
          readinessProbe: "${hasProbes ? {'tcpSocket': {'port': 8080}} : null}"
      storage: "${spec.get('storage', {'emptyDir': {}})}"
      isClaimed: ${!has(storage.emptyDir) && !has(storage.ephemeral)}
      claim:
        metadata: "${merge({'name': name + '-db'}, storage.?volumeClaimTemplate.?metadata.orValue({}))}"
        spec: "${merge({'accessModes': ['ReadWriteOnce']}, storage.?volumeClaimTemplate.?spec.orValue({}))}"
      volumes: >-
        ${[{'name': 'config-out', 'emptyDir': {'medium': 'Memory'}}, {'name': 'tls-assets', 'projected': {}}] +
        spec.get('secrets', []).map(n, {'name': 'secret-' + n, 'secret': {'secretName': n}}) +
        spec.get('configMaps', []).map(n, {'name': 'configmap-' + n, 'configMap': {'name': n}}) +
        (isClaimed ? [] : [has(storage.emptyDir) ? {'name': name + '-db', 'emptyDir': storage.emptyDir} :
        {'name': name + '-db', 'ephemeral': storage.ephemeral}])}
      # The operator makes a DNS label of each name.
      named: >-
        ${volumes.map(v, has(v.secret) || has(v.configMap) ?
        merge(v, {'name': v.name.replace('.', '-').substring(0, size(v.name) > 63 ? 63 : size(v.name))}) : v)}
      thanos:
        name: thanos-sidecar
        image: ${spec.thanos.get('image', flags.get('thanos-default-base-image', 'quay.io/thanos/thanos') + ':' + spec.thanos.get('version', 'v0.42.2'))}
        ports: [{name: http, containerPort: 10902}, {name: grpc, containerPort: 10901}]
        securityContext: ${locked}
        resources: ${spec.thanos.?resources}
    object:
      kind: StatefulSet
      metadata:
        name: "${item == 0 ? name : name + '-shard-' + string(item)}"
        labels: ${merge(object.metadata.get('labels', null), selector)}
      spec:
        serviceName: <spec.serviceName|prometheus-operated>
        replicas: <spec.replicas|1>
        podManagementPolicy: <spec.podManagementPolicy|Parallel>
        selector: {matchLabels: "${selector}"}
        template:
          metadata: {labels: "${labels}"}
          spec:
            automountServiceAccountToken: true
            topologySpreadConstraints: >-
              ${spec.get('topologySpreadConstraints', []).map(c, merge(c.transformMap(key, value, key != 'additionalLabelSelectors', value),
              has(c.additionalLabelSelectors) ? {'labelSelector': {'matchLabels': selector.transformMap(key, value,
              c.additionalLabelSelectors == 'OnShard' || key != 'operator.prometheus.io/shard', value)}} : null))}
            initContainers: ["${merge(reloader, reloaders.init)}"]
            containers:
              - name: prometheus
                image: ${image}
                ports: "${isLocal ? null : [{'name': spec.get('portName', 'web'), 'containerPort': 9090}]}"
                livenessProbe: ${probe}
                readinessProbe: ${probe}
                securityContext: ${locked}
                volumeMounts: [{name: "${isClaimed ? claim.metadata.name : name + '-db'}", mountPath: /prometheus}]
              - ${merge(reloader, reloaders.sidecar)}
              - "${has(spec.thanos) ? thanos : null}"
            # The operator writes the configuration itself, so its Secret is marked optional here.
            volumes: "${[{'name': 'config', 'secret': {'secretName': name, 'optional': true}}] + named}"
        volumeClaimTemplates: ["${isClaimed ? claim : null}"]
    copy: &copy
      pod.tolerations: spec.tolerations
      pod.nodeSelector: spec.nodeSelector
      pod.affinity: spec.affinity
      pod.priorityClassName: spec.priorityClassName
      pod.schedulerName: spec.schedulerName
      pod.serviceAccountName: spec.serviceAccountName
      pod.automountServiceAccountToken: spec.automountServiceAccountToken
      pod.securityContext: spec.securityContext
      pod.hostNetwork: spec.hostNetwork
      pod.hostUsers: spec.hostUsers
      pod.imagePullSecrets: spec.imagePullSecrets
      pod.containers.imagePullPolicy: spec.imagePullPolicy
      pod.initContainers.imagePullPolicy: spec.imagePullPolicy
      template.metadata.annotations: spec.podMetadata.annotations
    add: &add
      pod.containers[0].resources: spec.resources
      pod.containers[0].volumeMounts: spec.volumeMounts
      pod.volumes: spec.volumes
    patch: &patch
      pod.containers: spec.containers
      pod.initContainers: spec.initContainers
    helm: prometheus.prometheusSpec
    fields:
      - {field: topologySpreadConstraints, from: spec.topologySpreadConstraints, value: prometheus.prometheusSpec.topologySpreadConstraints}
      - {field: storage, from: spec.storage, value: prometheus.prometheusSpec.storageSpec}
      - &reloaderResources
        field: containers.resources
        value: prometheusOperator.prometheusConfigReloader.resources
        syntax: the operator's --config-reloader-* flags, for the reloaders
    doubt: &doubt >-
      ${flags.get(word + '-instance-selector', '') != '' || 'controller-id' in flags ? 'this operator takes only some of these objects' : ''}
    source: prometheus

  - name: alertmanager
    for: Alertmanager
    unless: {spec.paused: true}
    variables: *variables
    object:
      kind: StatefulSet
      metadata:
        name: ${name}
        labels: ${merge(object.metadata.get('labels', null), selector)}
      spec:
        serviceName: <spec.serviceName|alertmanager-operated>
        replicas: <spec.replicas|1>
        podManagementPolicy: <spec.podManagementPolicy|Parallel>
        selector: {matchLabels: "${selector}"}
        template:
          metadata: {labels: "${labels}"}
          spec:
            topologySpreadConstraints: <spec.topologySpreadConstraints>
            initContainers: ["${merge(reloader, reloaders.init)}"]
            containers:
              - name: alertmanager
                image: ${image}
                ports:
                  - "${isLocal ? null : {'name': spec.get('portName', 'web'), 'containerPort': 9093}}"
                  - {name: mesh-tcp, containerPort: 9094}
                  - {name: mesh-udp, containerPort: 9094, protocol: UDP}
                livenessProbe: &probe "${isLocal ? null : {'httpGet': {'path': '/-/ready', 'port': 9093}}}"
                readinessProbe: *probe
                resources: {requests: {memory: 200Mi}}
                securityContext: ${locked}
                volumeMounts: [{name: "${isClaimed ? claim.metadata.name : name + '-db'}", mountPath: /alertmanager}]
              - ${merge(reloader, reloaders.sidecar)}
            volumes: "${[{'name': 'config-volume', 'secret': {'secretName': name + '-generated', 'optional': true}}] + named}"
        volumeClaimTemplates: ["${isClaimed ? claim : null}"]
    copy: *copy
    add: *add
    patch: *patch
    helm: alertmanager.alertmanagerSpec
    fields:
      - {field: topologySpreadConstraints, from: spec.topologySpreadConstraints, value: alertmanager.alertmanagerSpec.topologySpreadConstraints}
      - {field: storage, from: spec.storage, value: alertmanager.alertmanagerSpec.storage}
      - *reloaderResources
    doubt: *doubt
    source: alertmanager
