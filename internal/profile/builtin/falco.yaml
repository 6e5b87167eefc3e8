apiVersion: profile.willrun/v1
kind: Operator
name: falco
summary: Its kernel module cannot be loaded on Container-Optimized OS.
sources:
  driver: >-
    Falco's documentation on GKE; falcosecurity/falco issue 2540; and falcosecurity/charts at 026862c,
    charts/falco/templates/pod-template.tpl, which passes driver.kind to the driver loader.
reads: {flags: [kmod, module]}
detect:
  kinds: [DaemonSet]
  image: falco(-no-driver|-distroless)?
variables:
  loaders: ${operator.spec.template.spec.get('initContainers', []).filter(c, c.name.endsWith('driver-loader'))}
  closed: ${reachable.filter(n, n.status.nodeInfo.osImage.startsWith('Container-Optimized OS')).map(n, n.metadata.name)}
checks:
  - name: kernel-module
    source: driver
    when: ${loaders.exists(c, c.get('args', []).exists(a, a in ['kmod', 'module'])) && closed != []}
    severity: warning
    value: driver.kind
    nodes: ${closed}
    message: it loads a kernel module, which Container-Optimized OS does not allow
    advice: Set driver.kind to modern_ebpf.
