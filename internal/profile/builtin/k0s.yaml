apiVersion: profile.willrun/v1
kind: Platform
name: k0s
title: k0s
summary: The kubelet's folder is /var/lib/k0s/kubelet.
sources:
  folder: https://docs.k0sproject.io/stable/storage/, https://docs.k0sproject.io/head/directories/ and k0sproject/k0s issue 810
detect:
  - kubeletVersion: \+k0s
rules:
  # The folder can be moved back, so this is no error. The device plugins' folder is fixed in the kubelet itself.
  - name: kubelet-folder
    source: folder
    stage: start
    forEach: ${object.spec.get('volumes', []).transformList(i, v, has(v.hostPath), [i, v.hostPath.path])}
    when: ${item[1].under('/var/lib/kubelet') && !item[1].under('/var/lib/kubelet/device-plugins')}
    severity: warning
    field: spec.volumes[${item[0]}]
    message: it mounts ${item[1]}, and k0s keeps the kubelet's folder at /var/lib/k0s/kubelet unless it is told otherwise
    advice: Mount ${item[1].replace('/var/lib/kubelet', '/var/lib/k0s/kubelet')}; most charts have a value for the kubelet's folder.
