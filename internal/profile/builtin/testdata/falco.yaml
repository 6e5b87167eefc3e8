given:
  DaemonSet falco/falco: {image: "falcosecurity/falco:0.41.0"}
examples:
  - rule: kernel-module
    given:
      nodes: [{os: Container-Optimized OS from Google}]
    fails: {pod: {initContainers: [{name: falco-driver-loader, image: falco-driver-loader, args: [kmod]}]}}
    passes: {pod: {initContainers: [{name: falco-driver-loader, image: falco-driver-loader, args: [ebpf]}]}}
  - rule: kernel-too-old
    given: &modern
      DaemonSet falco/falco:
        image: falcosecurity/falco:0.44.1
        args: [/usr/bin/falco]
        files: {/etc/falco/falco.yaml: {engine: {kind: modern_ebpf}, rules_files: [/etc/falco/rules.d]}}
    fails: {nodes: [{kernel: 5.4.0-150-generic}]}
    passes: {nodes: [{kernel: 5.15.0-100-generic}]}
  - rule: engine-gone
    given: *modern
    fails: {files: &legacy {/etc/falco/falco.yaml: {engine: {kind: ebpf}}}}
    passes: {files: *legacy, tag: 0.43.0}
  - {rule: engine-renamed, given: *modern, fails: {files: {/etc/falco/falco.yaml: {engine: {kind: modern-bpf}}}}, passes: {}}
  - {rule: rules-twice, given: *modern, fails: {files: {/etc/falco/falco.yaml: {rules_file: [/a.yaml]}}}, passes: {}}
  - {rule: output-without-url, given: *modern, fails: {files: {/etc/falco/falco.yaml: {http_output: {enabled: true}}}}, passes: {}}
  - rule: option-gone
    given: *modern
    fails: {args: &cri [/usr/bin/falco, --cri, /run/containerd/containerd.sock]}
    passes: {args: *cri, tag: 0.39.2}
