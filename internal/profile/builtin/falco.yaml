apiVersion: profile.willrun/v1
kind: Operator
name: falco
summary: Drivers that a node cannot load, and settings with which Falco exits at start.
sources:
  driver: >-
    Falco's documentation on GKE; falcosecurity/falco issue 2540; and falcosecurity/charts at 026862c,
    charts/falco/templates/pod-template.tpl, which passes driver.kind to the driver loader.
  kernel: Falco's documentation, Kernel Events, on what each driver needs
  options: falcosecurity/falco, userspace/falco/app/options.cpp at each release from 0.35.0 to 0.44.0
  config: falcosecurity/falco, userspace/falco/configuration.cpp at 0.37.0, 0.38.0, 0.43.0 and 13074749 (after 0.44.1)
# Its expression looks only for the names of flags, which a snapshot shows anyway.
reads: {flags: []}
detect:
  kinds: [DaemonSet]
  image: falco(-no-driver|-distroless)?

files:
  config: {path: /etc/falco/falco.yaml}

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
  - name: kernel-too-old
    when: {config engine.kind: modern_ebpf, node kernel: "<5.8"}
    unless: {node os: ["Red Hat*", "Rocky*", "Alma*", "CentOS Stream*", "Oracle*"], pod initContainers.args: auto}
    severity: warning
    helm: driver.kind
    message: the modern eBPF probe needs features of Linux 5.8, so Falco exits on an older kernel that lacks them
    advice: Set driver.kind to auto or kmod, or upgrade the nodes.
    source: kernel
  - name: engine-gone
    versions: ">=0.44"
    when: {config engine.kind: [ebpf, gvisor]}
    helm: driver.kind
    message: Falco <version> no longer has the engine <config engine.kind>, so it exits at start
    advice: Set driver.kind to modern_ebpf.
    source: config
  - name: engine-renamed
    versions: ">=0.37"
    when: {config engine.kind: [module, modern-bpf, modern_bpf, modern-ebpf, bpf]}
    helm: driver.kind
    message: Falco knows no engine <config engine.kind>, so it exits at start
    advice: Write kmod or modern_ebpf.
    source: config
  - name: rules-twice
    versions: ">=0.38"
    when: {config rules_file: set, config rules_files: set}
    helm: falco.rules_file
    message: its configuration has both rules_file and rules_files, so it exits at start
    advice: Rename falco.rules_file to falco.rules_files in your values.
    source: config
  - name: output-without-url
    when: {config http_output.enabled: true, config http_output.url: empty}
    helm: falco.http_output.url
    message: its HTTP output is on and has no URL, so it exits at start
    advice: Set falco.http_output.url, or falcosidekick.enabled.
    source: config
  - name: option-gone
    when: {args: [-k, --k8s-api, --modern-bpf, --cri, -A]}
    cel: >-
      ${{'-k': '0.37.0', '--k8s-api': '0.37.0', '--modern-bpf': '0.38.0', '--cri': '0.40.0', '-A': '0.41.0'}
      .exists(option, gone, option in container.get('args', []) && version.atLeast(gone))}
    message: Falco <version> no longer has one of its options (-k, --modern-bpf, --cri or -A), so it exits at start
    advice: Use a chart of the same age as the image, and move such options to falco.yaml.
    source: options
