apiVersion: profile.willrun/v1
kind: Operator
name: kube-prometheus-stack
summary: Alertmanager settings, scrape timeouts and additional arguments that the Prometheus operator refuses.
sources:
  receivers: prometheus-community/helm-charts issues 255, 851 and 1096
  config: prometheus/prometheus at v3.14.0, config/config.go
  arguments: prometheus-community/helm-charts issue 4266
detect:
  kinds: [Deployment]
  image: prometheus-operator
files:
  alerting: {secret: alertmanager-<metadata.name>, key: alertmanager.yaml}

group: monitoring.coreos.com
rules:
  - name: receiver-undefined
    for: Alertmanager
    any:
      alerting route.receiver: {not: <alerting receivers.name>}
      alerting route.routes.receiver: {not: <alerting receivers.name>}
      alerting route.routes.routes.receiver: {not: <alerting receivers.name>}
    unless: {spec.alertmanagerConfiguration.name: set, spec.configSecret: {not: alertmanager-<metadata.name>}}
    message: a route of its configuration names a receiver that is not defined, so the operator does not take the configuration
    advice: Your receivers replace the chart's, while its route for Watchdog stays. Add a receiver with the name "null", in quotes.
    helm: alertmanager.config.receivers
    source: receivers
  - name: timeout-above-interval
    for: [Prometheus, PrometheusAgent]
    when:
      spec.scrapeTimeout: {duration: true, above: <spec.scrapeInterval|30s>}
    message: its scrapeTimeout is longer than its scrapeInterval, which Prometheus refuses
    advice: Set scrapeTimeout to at most the interval.
    source: config
  - name: service-timeout-above-interval
    for: ServiceMonitor
    each: spec.endpoints
    when:
      item scrapeTimeout: {duration: true, above: <item interval>}
    message: the scrapeTimeout of an endpoint is longer than its interval, so it is not scraped
    advice: Set scrapeTimeout to at most the interval.
    source: config
  - name: pod-timeout-above-interval
    for: PodMonitor
    each: spec.podMetricsEndpoints
    when:
      item scrapeTimeout: {duration: true, above: <item interval>}
    message: the scrapeTimeout of an endpoint is longer than its interval, so it is not scraped
    advice: Set scrapeTimeout to at most the interval.
    source: config
  - name: argument-managed
    for: Prometheus
    each: spec.additionalArgs
    when: {item name: [config.file, storage.tsdb.path, web.route-prefix]}
    message: the operator sets --<item name> itself and refuses it in additionalArgs, so it makes no StatefulSet
    advice: Use the field of the Prometheus that stands for this flag.
    source: arguments
  - name: block-duration-managed
    for: Prometheus
    when:
      spec.additionalArgs.name: [storage.tsdb.min-block-duration, storage.tsdb.max-block-duration]
      spec.thanos.objectStorageConfig: set
    severity: warning
    message: with Thanos the operator sets the block durations itself and refuses them in additionalArgs, so it makes no StatefulSet
    advice: Use spec.thanos.blockSize.
    source: arguments
