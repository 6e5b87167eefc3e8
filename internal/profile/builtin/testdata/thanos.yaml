given:
  StatefulSet monitoring/thanos:
    image: quay.io/thanos/thanos:v0.39.2
examples:
  - {rule: store-flag, given: {args: [query, "--store=store:10901"]}, fails: {}, passes: {tag: v0.37.2}}
  - {rule: request-log-flag, given: {args: [query, --log.request.decision=NoLogCall]}, fails: {}, passes: {tag: v0.32.5}}
  - rule: retention-too-short
    fails: {args: [compact, --wait, --retention.resolution-5m=7d]}
    passes: {args: [compact, --wait, --retention.resolution-5m=30d, --retention.resolution-raw=0d]}
  - {rule: compactor-ends, fails: {args: [compact, --data-dir=/data]}, passes: {args: [compact, --data-dir=/data, --wait]}}
  - {rule: two-compactors, given: {args: [compact, --wait]}, fails: {replicas: 2}, passes: {replicas: 1}}
  - rule: receive-without-label
    fails: {args: [receive, --tsdb.path=/data]}
    passes: {args: [receive, --tsdb.path=/data, --label=replica="a"]}
  - rule: store-without-bucket
    fails: {args: [store, --data-dir=/data]}
    passes: {args: [store, --data-dir=/data, --objstore.config-file=/conf/bucket.yaml]}
  - rule: prometheus-compacts
    given: {args: [sidecar, --objstore.config-file=/bucket.yaml]}
    fails: {pod: {containers: [{name: prometheus, image: "quay.io/prometheus/prometheus:v3.5.0"}]}}
    passes:
      pod: {containers: [{name: prometheus, image: "quay.io/prometheus/prometheus:v3.5.0", args: [--storage.tsdb.max-block-duration=2h]}]}
