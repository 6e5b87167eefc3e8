given:
  Deployment monitoring/grafana:
    image: grafana/grafana:12.1.0
examples:
  - rule: two-defaults
    fails: {files: {/etc/grafana/provisioning/datasources/d.yaml: {datasources: [{name: a, isDefault: true}, {name: b, isDefault: true}]}}}
    passes: {files: {/etc/grafana/provisioning/datasources/d.yaml: {datasources: [{name: a, isDefault: true}, {name: b}]}}}
  - rule: two-defaults-from-sidecar
    given:
      Deployment monitoring/grafana: {env: {LABEL: grafana_datasource}}
      ConfigMap monitoring/metrics: {labels: {grafana_datasource: "1"}, data: {a.yaml: "datasources:\n- name: a\n  isDefault: true\n"}}
    fails:
      ConfigMap monitoring/logs: {labels: {grafana_datasource: "1"}, data: {b.yaml: "datasources:\n- name: b\n  isDefault: true\n"}}
    passes:
      ConfigMap monitoring/logs: {labels: {grafana_datasource: "1"}, data: {b.yaml: "datasources:\n- name: b\n  isDefault: false\n"}}
  - rule: legacy-alerting
    given: {files: {/etc/grafana/grafana.ini: "[alerting]\nenabled = true\n"}}
    fails: {}
    passes: {tag: 10.4.2}
  - rule: chown-denied
    given:
      pod:
        volumes: [{name: storage, persistentVolumeClaim: {claimName: grafana}}]
        initContainers: [{name: init-chown-data, image: busybox, securityContext: {capabilities: {drop: [ALL], add: [CHOWN]}}}]
    fails: {from: 12.0.0}
    passes: {}
