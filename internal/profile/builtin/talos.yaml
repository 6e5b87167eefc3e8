apiVersion: profile.willrun/v1
kind: Platform
name: talos
title: Talos
summary: Pod Security baseline where a namespace has no label, no /etc/systemd, and no SYS_MODULE or SYS_BOOT.
sources:
  pod-security: https://docs.siderolabs.com/kubernetes-guides/security/pod-security
  capabilities: https://docs.siderolabs.com/talos/v1.13/learn-more/process-capabilities
  systemd: aquasecurity/trivy-operator issue 2566 and aquasecurity/trivy-checks issue 436
detect:
  - osImage: ^Talos
podSecurity: {enforce: baseline, exempt: [kube-system], source: pod-security}
rules:
  - name: no-systemd
    source: systemd
    stage: start
    forEach: ${object.spec.get('volumes', []).transformList(i, v, has(v.hostPath) && v.hostPath.path.under('/etc/systemd'), [i, v])}
    when: ${containers.exists(c, c.get('volumeMounts', []).exists(m, m.name == item[1].name))}
    severity: error
    field: spec.volumes[${item[0]}]
    message: Talos has no ${item[1].hostPath.path}, and its root file system is read-only, so the container cannot be created
    advice: Remove the volume ${item[1].name} and its mount.
  # A privileged container gets whatever the runtime has, and its list is not read.
  - name: withheld-capabilities
    source: capabilities
    stage: start
    forEach: >-
      ${containers.filter(c, !c.?securityContext.?privileged.orValue(false)).map(c,
      [c.name, c.?securityContext.?capabilities.?add.orValue([]).filter(name, name in ['SYS_MODULE', 'SYS_BOOT'])])}
    when: ${item[1] != []}
    severity: error
    field: spec.containers
    message: container ${item[0]} adds ${few(item[1])}, which Talos gives to no process, so it cannot be started
    advice: Take ${few(item[1])} out of its capabilities. Kernel modules are loaded through Talos's machine configuration.
