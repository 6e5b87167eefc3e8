given:
  Deployment monitoring/prometheus:
    image: quay.io/prometheus/prometheus:v3.5.0
    args: [--config.file=/etc/p.yml]
    files: {/etc/p.yml: {global: {scrape_interval: 15s}}}
examples:
  - {rule: dropped-in-3, given: {args: [--storage.tsdb.retention=6h]}, fails: {}, passes: {tag: v2.55.1}}
  - rule: alertmanager-v1
    fails: {files: {/etc/p.yml: {alerting: {alertmanagers: [{api_version: v1}]}}}}
    passes: {files: {/etc/p.yml: {alerting: {alertmanagers: [{api_version: v2}]}}}}
  - rule: agent-flag
    fails: {args: [--enable-feature=agent, --storage.agent.path=/data]}
    passes: {args: [--agent, --storage.agent.path=/data]}
  - {rule: receiver-feature, given: {args: [--enable-feature=remote-write-receiver]}, fails: {}, passes: {tag: v2.55.1}}
  - {rule: switch-with-value, fails: {args: [--web.enable-admin-api=true]}, passes: {args: [--web.enable-admin-api]}}
  - rule: flag-repeated
    fails: {args: [--storage.tsdb.retention.time=15d, --storage.tsdb.retention.time=30d]}
    passes: {args: [--storage.tsdb.retention.time=30d]}
    says: the flag --storage.tsdb.retention.time is given twice
  - rule: job-repeated
    fails: {files: {/etc/p.yml: {scrape_configs: [{job_name: pods}, {job_name: pods}]}}}
    passes: {files: {/etc/p.yml: {scrape_configs: [{job_name: pods}, {job_name: nodes}]}}}
  - rule: timeout-above-interval
    fails: {files: {/etc/p.yml: {global: {scrape_timeout: 1m}}}}
    passes: {files: {/etc/p.yml: {global: {scrape_timeout: 15s}}}}
  - rule: job-timeout-above-interval
    fails: {files: {/etc/p.yml: {scrape_configs: [{job_name: slow, scrape_timeout: 30s}]}}}
    passes: {files: {/etc/p.yml: {scrape_configs: [{job_name: slow, scrape_timeout: 30s, scrape_interval: 1m}]}}}
  - rule: data-shared
    given: {pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
    fails: {replicas: 2}
    passes: {replicas: 1}
  - rule: rollout-locked
    given:
      from: v3.4.0
      pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
      container: {readinessProbe: {httpGet: {path: /-/ready, port: 9090}}}
    fails: {}
    passes: {spec: {strategy: {type: Recreate}}}
