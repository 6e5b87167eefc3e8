given:
  Deployment logs/gateway:
    image: nginxinc/nginx-unprivileged:1.29-alpine
    files: {/etc/nginx/nginx.conf: "http {\n  resolver kube-dns.kube-system.svc.cluster.local.;\n}\n"}
examples:
  - rule: resolver-missing
    fails:
      installed Service kube-system/coredns: {spec: {ports: [{port: 53}]}}
    passes:
      installed Service kube-system/kube-dns: {spec: {ports: [{port: 53}]}}
