apiVersion: profile.willrun/v1
kind: Operator
name: grafana-operator
summary: The Grafana that each dashboard, data source and folder selects.
sources:
  settings: grafana/grafana-operator at 60d3ebd2 (after v5.24.0), main.go
  instances: grafana/grafana-operator at 60d3ebd2 (after v5.24.0), controllers/controller_shared.go
  resources: grafana/grafana-operator at 60d3ebd2 (after v5.24.0), controllers/resources and controllers/content
reads: {env: [WATCH_NAMESPACE, WATCH_NAMESPACE_SELECTOR, WATCH_LABEL_SELECTORS]}
detect:
  kinds: [Deployment]
  image: grafana-operator
versions: ">=5"

group: grafana.integreatly.org
controller:
  kinds: "*"
  namespaces: ${env.get('WATCH_NAMESPACE', '')}
  alone: true
  class: ${env.get('WATCH_NAMESPACE_SELECTOR', '')} ${env.get('WATCH_LABEL_SELECTORS', '')}
  source: settings

references:
  - name: instance
    from:
      - GrafanaDashboard
      - GrafanaDatasource
      - GrafanaFolder
      - GrafanaAlertRuleGroup
      - GrafanaContactPoint
      - GrafanaLibraryPanel
      - GrafanaManifest
      - GrafanaMuteTiming
      - GrafanaNotificationPolicy
      - GrafanaNotificationTemplate
    field: spec.instanceSelector
    selects: Grafana
    in: {all: spec.allowCrossNamespaceImport}
    effect: it reaches no Grafana
    source: instances
  - name: folder
    from: [GrafanaDashboard, GrafanaAlertRuleGroup, GrafanaLibraryPanel, GrafanaFolder]
    field: [spec.folderRef, spec.parentFolderRef]
    names: GrafanaFolder
    effect: it reaches no Grafana
    source: instances
  - name: content
    from: [GrafanaDashboard, GrafanaLibraryPanel]
    field: spec.configMapRef
    names: ConfigMap
    effect: it has no content
    source: resources

makes:
  - {from: Grafana, name: <metadata.name>-admin-credentials, source: resources}
  - {from: Grafana, kind: Service, name: [<metadata.name>-service, <metadata.name>-alerting], source: resources}
