given:
  Ingress.networking.k8s.io shop/web:
    spec:
      ingressClassName: alb
      rules: [{http: {paths: [{path: /, pathType: Prefix, backend: &web {service: {name: web, port: {number: 80}}}}]}}]
  Service shop/web: {spec: {ports: [{port: 80}]}}
  IngressClass.networking.k8s.io alb: {spec: {controller: ingress.k8s.aws/alb}}
  Deployment kube-system/controller:
    image: public.ecr.aws/eks/aws-load-balancer-controller:v2.13.0
    args: [--cluster-name=shop, --ingress-class=alb]
examples:
  - {rule: cluster-name-missing, fails: {Deployment kube-system/controller: {args: [--cluster-name=, --ingress-class=alb]}}, passes: {}}
  - rule: no-instance-metadata
    given: {nodes: [{labels: {eks.amazonaws.com/compute-type: fargate}}]}
    fails: {}
    passes: {Deployment kube-system/controller: {args: [--cluster-name=shop, --aws-vpc-id=vpc-1, --aws-region=eu-west-1]}}
  - {rule: kubernetes-too-new, fails: {Deployment kube-system/controller: {tag: v2.3.1}}, passes: {}}
  - {rule: instance-target-needs-node-port, fails: {}, passes: {annotations: {alb.ingress.kubernetes.io/target-type: ip}}}
  - {rule: instance-target-needs-node-port, fails: {}, passes: {Service shop/web: {spec: {type: NodePort}}}}
  - {rule: wildcard-in-plain-path, fails: {spec: {rules: [{http: {paths: [{path: /*, pathType: Prefix, backend: *web}]}}]}}, passes: {}}
  - rule: redirect-without-listener
    given: {annotations: {alb.ingress.kubernetes.io/ssl-redirect: "443"}}
    fails: {}
    passes: {annotations: {alb.ingress.kubernetes.io/listen-ports: '[{"HTTP": 80}, {"HTTPS": 443}]'}}
  - rule: scheme-unknown
    fails: {annotations: {alb.ingress.kubernetes.io/scheme: external}}
    passes: {annotations: {alb.ingress.kubernetes.io/scheme: internet-facing}}
  - rule: name-too-long
    fails: {annotations: {alb.ingress.kubernetes.io/load-balancer-name: a-name-of-thirty-three-characters}}
    passes: {annotations: {alb.ingress.kubernetes.io/load-balancer-name: shop}}
