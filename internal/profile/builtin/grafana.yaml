apiVersion: profile.willrun/v1
kind: Operator
name: grafana
summary: Data sources, alerting settings and storage with which Grafana exits or loses its state.
sources:
  defaults: prometheus-community/helm-charts issue 482, grafana/grafana issue 12229, and llm-d/llm-d issue 494
  alerting: the message of Grafana 11 and later, "Option '[alerting].enabled' cannot be true. Legacy Alerting is removed."
  chown: grafana/helm-charts issues 3690 and 3699, and grafana-community/helm-charts issue 529
detect:
  image: grafana|grafana-enterprise|grafana-oss
files:
  ini: {path: /etc/grafana/grafana.ini, format: ini}
  provisioned: {path: /etc/grafana/provisioning/datasources/*}

rules:
  - name: two-defaults
    when:
      count provisioned datasources[isDefault=true]: {above: 1}
    unless: {provisioned datasources.orgId: {not: 1}}
    message: more than one of its data sources is the default, so Grafana exits at start
    advice: Set isDefault to true in only one data source.
    source: defaults
  - name: two-defaults-from-sidecar
    # A plain subject would have a snapshot keep the data of every ConfigMap.
    variables:
      lines: >-
        ${cluster.list('ConfigMap', ns).filter(c, 'grafana_datasource' in c.metadata.get('labels', {})).map(c,
        c.get('data', {}).map(key, c.data.get(key, '').split('\n')).flatten()).flatten()}
    when: {"pod containers.env[name=LABEL].value": grafana_datasource}
    cel: >-
      ${lines.filter(line, line.matches('^[^#]*isDefault"?: *true')).size() > 1 &&
      !lines.exists(line, line.matches('orgId"?: *([2-9]|1[0-9])'))}
    message: its sidecar loads a default data source beside another default, so Grafana exits at its next start
    advice: Set isDefault to true in only one data source. Each of kube-prometheus-stack and loki-stack brings a default.
    source: defaults
  - name: legacy-alerting
    versions: ">=11"
    any: {ini alerting.enabled: true, env GF_ALERTING_ENABLED: true}
    unless: {env GF_ALERTING_ENABLED: false}
    message: <setting> turns on the legacy alerting that Grafana 11 has removed, so it exits at start
    advice: Migrate the alerts with Grafana 10.4, and then remove the setting.
    source: alerting
  - name: chown-denied
    when:
      installed version: set
      pod volumes[name=storage].persistentVolumeClaim: set
      pod initContainers[name=init-chown-data].securityContext.capabilities.drop: ALL
      pod initContainers[name=init-chown-data].securityContext.capabilities.add: {none: [DAC_OVERRIDE, DAC_READ_SEARCH]}
    severity: warning
    message: init-chown-data may not enter the folders that Grafana has made on its volume, so a new pod does not start
    advice: Set initChownData.enabled to false, or add the capability DAC_READ_SEARCH to that container.
    helm: initChownData.enabled
    source: chown
