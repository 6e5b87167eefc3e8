apiVersion: profile.willrun/v1
kind: Operator
name: alloy
summary: A configuration that Grafana Alloy refuses, or that reads logs which are not mounted.
sources:
  stability: grafana/alloy at 66ebea856d, docs/sources/reference/cli/run.md and the stage of each page in docs/sources/reference/components
  syntax: grafana/alloy at 66ebea856d, syntax/scanner/scanner.go
  mounts: grafana/alloy at 66ebea856d, alloy.mounts in operations/helm/charts/alloy/values.yaml
  tenants: grafana/k8s-monitoring-helm issue 2081
detect:
  image: alloy
  repository: grafana
files:
  config: {path: /etc/alloy/*.alloy, format: text}
  loki: {configMap: loki, key: config.yaml}

rules:
  - name: hash-comment
    when:
      config: {matches: '(?m)^[ \t]*#', notMatches: '`|(?m)^\s*/\*'}
      flag config.format: [unset, alloy]
    message: a line of its configuration starts with a number sign, which is no comment in Alloy's syntax, so it exits at start
    advice: Start comments with //.
    source: syntax
  - name: component-not-stable
    versions: "<1.19"
    when:
      config:
        matches: '(?m)^(otelcol\.(exporter\.debug|receiver\.(filelog|datadog)|storage\.file|processor\.(interval|deltatocumulative)))\s+"'
        notMatches: '(?m)^\s*/\*'
      flag stability.level: [unset, generally-available]
    message: it uses a component that is not generally available, such as otelcol.exporter.debug, so it exits at start
    advice: Remove the component, or set --stability.level to public-preview or experimental.
    helm: alloy.stabilityLevel
    source: stability
  - name: logs-not-mounted
    when:
      config: {matches: '(?ms)^[^/\n]*"/var/log/(pods|containers)/.*^loki\.source\.file\s'}
      container volumeMounts.mountPath: {none: [/var, /var/log*]}
    severity: warning
    message: it reads files under /var/log and does not mount that folder of the node, so it finds no logs
    advice: Set alloy.mounts.varlog to true.
    helm: alloy.mounts.varlog
    source: mounts
  - name: tenant-missing
    when:
      config: {matches: '(?m)^\s*url\s*=\s*"http://loki(-gateway|-write)?[.:/]', notMatches: 'tenant|basic_auth|(?i:X-Scope-OrgID)'}
      loki auth_enabled: true
    message: it names no tenant and Loki has auth_enabled, so Loki refuses its logs with "no org id"
    advice: Give the endpoint of loki.write a tenant_id, or set Loki's auth_enabled to false.
    source: tenants
