apiVersion: profile.willrun/v1
kind: Operator
name: nginx
summary: The gateway of Loki, Mimir or Tempo exits where the DNS Service is not named kube-dns.
sources:
  resolver: grafana/loki issues 6006 and 7287, grafana/mimir issue 1669, and aws/containers-roadmap issue 2546
detect:
  image: nginx-unprivileged
files:
  config: {path: /etc/nginx/nginx.conf, format: text}

rules:
  - name: resolver-missing
    when:
      config: {matches: '(?m)^\s*resolver\s+kube-dns\.kube-system\b'}
      Service/kube-system/kube-dns: unset
      Service/kube-system/*: set
    message: its resolver is Service kube-system/kube-dns, which this cluster does not have, so nginx exits at start
    advice: Name the cluster's own DNS Service. In Grafana's charts, that is global.dnsService and global.dnsNamespace.
    helm: global.dnsService
    source: resolver
