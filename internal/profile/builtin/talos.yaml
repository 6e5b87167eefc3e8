apiVersion: profile.willrun/v1
kind: Platform
name: talos
title: Talos
summary: Pod Security baseline where a namespace has no label, and no /etc/systemd.
sources:
  pod-security: https://docs.siderolabs.com/kubernetes-guides/security/pod-security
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
