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
    stage: start
    each: spec.volumes
    when:
      item hostPath.path: [/etc/systemd, /etc/systemd/*]
      item name: <containers volumeMounts.name>
    message: Talos has no <item hostPath.path>, and its root file system is read-only, so the container cannot be created
    advice: Remove the volume <item name> and its mount.
    source: systemd
  - name: withheld-capabilities
    stage: start
    each: containers
    when: {item securityContext.capabilities.add: [SYS_MODULE, SYS_BOOT]}
    # A privileged container gets whatever the runtime has, and its list is not read.
    unless: {item securityContext.privileged: true}
    message: container <item name> adds <item securityContext.capabilities.add>, which Talos gives to no process, so it cannot be started
    advice: Take <item securityContext.capabilities.add> out of its capabilities. Kernel modules are loaded through Talos's machine configuration.
    source: capabilities
