apiVersion: profile.willrun/v1
kind: Operator
name: fluent-bit
summary: A classic configuration with which Fluent Bit fails its probes, finds no logs or has them refused.
sources:
  server: fluent/fluent-bit at v2.2.0 and v5.1.1, src/http_server/api/v1/register.c, and issue 7738
  ipv6: aws/eks-charts issue 983; fluent/helm-charts issue 355
  syntax: fluent/fluent-bit at v4.0.0, src/config_format/flb_cf_fluentbit.c
  parsers: fluent/fluent-bit at v4.0.0, conf/parsers.conf
  types: fluent/fluent-bit issues 4825, 5515 and 8512
detect:
  image: fluent-bit|aws-for-fluent-bit
files:
  config: {flag: config, path: [/fluent-bit/etc/fluent-bit.conf, /fluent-bit/etc/conf/fluent-bit.conf], format: text}

rules:
  - name: probed-server-off
    when:
      config: {matches: '(?im)^\s*\[(SERVICE|INPUT|OUTPUT)\]', notMatches: '(?im)^\s*(HTTP_Server\s+(on|true|yes|\$)|@INCLUDE)'}
    any:
      container livenessProbe.httpGet.port: [http, 2020]
      container readinessProbe.httpGet.port: [http, 2020]
    unless: {args: [-H, --http]}
    message: its probes ask the built-in HTTP server, which its configuration does not turn on, so they always fail
    advice: Add HTTP_Server On and Health_Check On to the SERVICE section.
    helm: config.service
    source: server
  - name: health-check-off
    versions: ">=1.8"
    when:
      config: {matches: '(?im)^\s*HTTP_Server\s+(on|true|yes)', notMatches: '(?im)^\s*(Health_Check\s+(on|true|yes|\$)|@INCLUDE)'}
    any:
      container livenessProbe.httpGet.path: /api/v1/health
      container readinessProbe.httpGet.path: /api/v1/health
    message: a probe asks for /api/v1/health, which Fluent Bit serves only with Health_Check On, so it always fails
    advice: Add Health_Check On to the SERVICE section.
    helm: config.service
    source: server
  - name: listens-on-ipv4
    when:
      config: {matches: '(?im)^\s*HTTP_Listen\s+0\.0\.0\.0\s*$'}
      Service/kube-system/kube-dns spec.clusterIP: {matches: ':'}
    any:
      container livenessProbe.httpGet.port: [http, 2020]
      container readinessProbe.httpGet.port: [http, 2020]
    unless: {pod hostNetwork: true}
    severity: warning
    message: its HTTP server listens only on IPv4 and the cluster uses IPv6 first, so its probes are refused
    advice: Set HTTP_Listen to [::] in the SERVICE section.
    helm: config.service
    source: ipv6
  - name: entry-not-indented
    when:
      config: {matches: '(?m)^\[(SERVICE|INPUT|FILTER|OUTPUT)\][ \t]*\r?\n[A-Za-z]'}
    message: an entry of its configuration is not indented under its section, so it exits at start
    advice: Indent every entry by the same number of spaces.
    source: syntax
  - name: docker-parser
    when:
      config: {matches: '(?im)^\s*Path\s+/var/log/containers/.*\n(?:[ \t].*\n)*?\s*Parser\s+docker\s*$', notMatches: '(?i)\bcri\b'}
      node runtime: [containerd://*, cri-o://*]
    severity: warning
    message: it parses container logs as Docker's JSON and the nodes write the CRI format, so no line is parsed
    advice: Replace the line Parser docker with multiline.parser docker, cri.
    helm: config.inputs
    source: parsers
  - name: logs-not-mounted
    when:
      config: {matches: '(?im)^\s*Path\s+/var/log/(containers|pods)/'}
      container volumeMounts.mountPath: {none: [/var, /var/log*]}
    message: it reads container logs under /var/log and does not mount that folder of the node, so it finds none
    advice: Mount the hostPath /var/log at the same path.
    source: parsers
  - name: type-name-refused
    when:
      config: {matches: '(?im)^\s*Name\s+(es|opensearch)\s*$', notMatches: '(?im)^\s*Suppress_Type_Name\s+(on|true|yes|\$)'}
    any:
      addon elasticsearch: ">=8"
      addon opensearch: ">=2"
      Elasticsearch.elasticsearch.k8s.elastic.co spec.version: {version: ">=8"}
    severity: warning
    message: its output sends a type name with each record, which Elasticsearch 8 and OpenSearch 2 refuse
    advice: Add Suppress_Type_Name On to the output.
    helm: config.outputs
    source: types
