apiVersion: profile.willrun/v1
kind: Operator
name: falco
summary: Its kernel module cannot be loaded on Container-Optimized OS.
sources:
  driver: >-
    Falco's documentation on GKE; falcosecurity/falco issue 2540; and falcosecurity/charts at 026862c,
    charts/falco/templates/pod-template.tpl, which passes driver.kind to the driver loader.
detect:
  kinds: [DaemonSet]
  image: falco(-no-driver|-distroless)?

rules:
  - name: kernel-module
    when:
      pod initContainers[name=*driver-loader].args: [kmod, module]
      node os: Container-Optimized OS*
    severity: warning
    helm: driver.kind
    message: it loads a kernel module, which Container-Optimized OS does not allow
    advice: Set driver.kind to modern_ebpf.
    source: driver
