apiVersion: profile.willrun/v1
kind: Platform
name: k3s
title: k3s
summary: Its load balancer takes each Service's ports on every node, and containerd and the network plugins have paths of their own.
sources:
  balancer: k3s-io/docs at 1c13c0ed, docs/networking/networking-services.md; k3s-io/k3s at 0821db5a, pkg/cloudprovider/servicelb.go
  containerd: k3s-io/k3s at 01ee5b36, pkg/agent/config/config_linux.go
  plugins: k3s-io/docs at 1b767ca4, docs/networking/multus-ipams.md; k3s-io/k3s pull request 10868
detect:
  - kubeletVersion: \+k3s
variables:
  # With another network plugin than its own flannel, k3s leaves containerd to look in the usual folders.
  hasFlannel: ${cluster.list('Node', '').exists(n, 'flannel.alpha.coreos.com/backend-type' in n.metadata.get('annotations', {}))}
  balancers: ${cluster.list('DaemonSet.apps', 'kube-system').filter(d, d.metadata.name.startsWith('svclb-'))}
paths:
  - {of: containerd, path: /run/k3s/containerd/containerd.sock, source: containerd}
  - of: cniBin
    path: /var/lib/rancher/k3s/data/cni
    releases: [{from: 1.28.15, before: "1.29"}, {from: 1.29.10, before: "1.30"}, {from: 1.30.6, before: "1.31"}, {from: 1.31.2}]
    when: ${hasFlannel}
    source: plugins
  - of: cniBin
    path: /var/lib/rancher/k3s/data/current/bin
    releases: [{before: 1.28.15}, {from: "1.29", before: 1.29.10}, {from: "1.30", before: 1.30.6}, {from: "1.31", before: 1.31.2}]
    when: ${hasFlannel}
    source: plugins
  - {of: cniConf, path: /var/lib/rancher/k3s/agent/etc/cni/net.d, when: "${hasFlannel}", source: plugins}
rules:
  # Labels can put the two Services on different pools of nodes, so this is no error.
  # The name of a Service's own DaemonSet holds only the first 48 characters of the Service's name.
  - name: balancer-port-taken
    source: balancer
    stage: admit
    kinds: [Service]
    forEach: >-
      ${object.spec.get('type', '') != 'LoadBalancer' || has(object.spec.loadBalancerClass) ||
      'svccontroller.k3s.cattle.io/lbpool' in object.metadata.get('labels', {}) ? [] :
      balancers.filter(d, !d.metadata.name.matches('^svclb-' + object.metadata.name + '(-[0-9a-f]{8})?$') &&
      !(size(object.metadata.name) > 48 && d.metadata.name.startsWith('svclb-' + object.metadata.name.substring(0, 48)))).map(d,
      {'holder': d.metadata.name, 'ports': object.spec.ports.filter(p, d.spec.template.spec.containers.exists(c,
      c.get('ports', []).exists(taken, taken.get('hostPort', 0) == p.port && taken.protocol == p.protocol))).map(p, p.port)})}
    when: ${item.ports != []}
    severity: warning
    field: spec.ports
    message: >-
      the load balancer of k3s needs port ${few(item.ports)} on a node, and DaemonSet kube-system/${item.holder} has it on each,
      so the Service gets no address
    advice: Use another port, or remove the other Service. If that is Traefik's, start k3s with --disable=traefik.
