apiVersion: profile.willrun/v1
kind: Operator
name: node-exporter
summary: The root mount that Docker Desktop refuses, and flags that exclude each other.
sources:
  mount: prometheus-community/helm-charts issue 467, and logzio/logzio-helm issue 298
  flags: prometheus/node_exporter at a7dcc3a0, collector/filesystem_common.go and diskstats_common.go
detect:
  image: node-exporter|mirrored-prometheus-node-exporter

rules:
  - name: root-not-shared
    when:
      pod volumes.hostPath.path: /
      container volumeMounts.mountPropagation: [HostToContainer, Bidirectional]
    any: {node os: Docker Desktop, node metadata.name: docker-desktop}
    severity: warning
    message: it mounts / with propagation, and on Docker Desktop that is no shared mount, so the container does not start
    advice: Set hostRootFsMount.enabled to false.
    helm: hostRootFsMount.enabled
    source: mount
  - name: old-and-new-flag
    versions: ">=1.2"
    when: {flag collector.filesystem.ignored-mount-points: set, flag collector.filesystem.mount-points-exclude: set}
    message: it has --collector.filesystem.mount-points-exclude and its old name ignored-mount-points, so it exits at start
    advice: Remove --collector.filesystem.ignored-mount-points.
    fix: {flag collector.filesystem.ignored-mount-points: unset}
    source: flags
  - name: flag-repeated
    any:
      count flag collector.filesystem.mount-points-exclude: {above: 1}
      count flag collector.filesystem.fs-types-exclude: {above: 1}
      count flag path.rootfs: {above: 1}
      count flag path.procfs: {above: 1}
      count flag path.sysfs: {above: 1}
    message: <setting> is given twice, so it exits at start
    advice: Remove the extra argument that the chart sets already.
    source: flags
