given:
  DaemonSet monitoring/node-exporter:
    image: quay.io/prometheus/node-exporter:v1.9.1
examples:
  - rule: root-not-shared
    given:
      pod: {volumes: [{name: root, hostPath: {path: /}}]}
      container: {volumeMounts: [{name: root, mountPath: /host/root, mountPropagation: HostToContainer}]}
    fails: {nodes: [{os: Docker Desktop}]}
    passes: {}
  - rule: old-and-new-flag
    fails: {args: [--collector.filesystem.ignored-mount-points=^/dev, --collector.filesystem.mount-points-exclude=^/dev]}
    passes: {args: [--collector.filesystem.mount-points-exclude=^/dev]}
  - {rule: flag-repeated, fails: {args: [--path.rootfs=/host/root, --path.rootfs=/host]}, passes: {args: [--path.rootfs=/host]}}
