given:
  DaemonSet falco/falco: {image: "falcosecurity/falco:0.41.0"}
examples:
  - rule: kernel-module
    given:
      nodes: [{os: Container-Optimized OS from Google}]
    fails: {pod: {initContainers: [{name: falco-driver-loader, image: falco-driver-loader, args: [kmod]}]}}
    passes: {pod: {initContainers: [{name: falco-driver-loader, image: falco-driver-loader, args: [ebpf]}]}}
