apiVersion: profile.willrun/v1
kind: Operator
name: aws-load-balancer-controller
summary: Flags without which the controller exits, and Ingresses for which it makes no load balancer.
sources:
  start: kubernetes-sigs/aws-load-balancer-controller at v3.5.0, pkg/aws/cloud.go and pkg/config, and issues 1561 and 1622
  model: kubernetes-sigs/aws-load-balancer-controller at v3.5.0, pkg/ingress
  api: kubernetes-sigs/aws-load-balancer-controller at v2.3.0 and v2.4.0, controllers/ingress/group_controller.go
detect:
  kinds: [Deployment]
  image: aws-load-balancer-controller

rules:
  - name: cluster-name-missing
    when: {flag cluster-name: [empty, your-cluster-name], flag ingress-class: set}
    message: --cluster-name is empty or the manifest's placeholder, so the controller does not work
    advice: Set it to the name of the cluster.
    helm: clusterName
    source: start
  - name: no-instance-metadata
    with:
      plain:
        objects: Node
        where:
          metadata.labels[eks.amazonaws.com/compute-type]: {none: [fargate, auto]}
    when:
      Node metadata.labels[eks.amazonaws.com/compute-type]: [fargate, auto]
      plain: unset
      flag aws-vpc-id: empty
      flag aws-vpc-tags: unset
    message: it asks the instance metadata for the VPC, which pods on Fargate and in Auto Mode cannot reach, so it exits at start
    advice: Set the chart's vpcId and region.
    helm: vpcId
    source: start
  - name: kubernetes-too-new
    versions: "<2.4"
    when: {kubernetes: ">=1.22"}
    message: the controller <version> reads Ingress as networking.k8s.io/v1beta1, which Kubernetes 1.22 has removed
    advice: Upgrade it to 2.4 or later.
    source: api
  - name: instance-target-needs-node-port
    for: Ingress.networking.k8s.io
    each: spec.rules.http.paths.backend.service
    when:
      Service/<item name>: set
      Service/<item name> spec.type: [unset, ClusterIP]
    any: &ofItsClass
      IngressClass.networking.k8s.io/<spec.ingressClassName> spec.controller: ingress.k8s.aws/alb
      metadata.annotations[kubernetes.io/ingress.class]: <flag ingress-class|alb>
    unless:
      metadata.annotations[alb.ingress.kubernetes.io/target-type]: ip
      Service/<item name> metadata.annotations[alb.ingress.kubernetes.io/target-type]: ip
      flag default-target-type: ip
      IngressClassParams.elbv2.k8s.aws spec.targetType: ip
      item port.name: use-annotation
    message: its targets are instances and Service <item name> has no node port, so the controller makes no load balancer
    advice: Set the annotation alb.ingress.kubernetes.io/target-type to ip, or give the Service the type NodePort.
    source: model
  - name: wildcard-in-plain-path
    for: Ingress.networking.k8s.io
    each: spec.rules.http.paths
    when: {item pathType: [Prefix, Exact], item path: {matches: '[*?]'}}
    any: *ofItsClass
    message: the path <item path> has the type <item pathType>, which allows no wildcard, so the controller makes no load balancer
    advice: Remove the wildcard, or set the pathType to ImplementationSpecific.
    source: model
  - name: redirect-without-listener
    for: Ingress.networking.k8s.io
    when:
      metadata.annotations[alb.ingress.kubernetes.io/ssl-redirect]: set
      metadata.annotations[alb.ingress.kubernetes.io/listen-ports]: {none: "*HTTPS*"}
    any: *ofItsClass
    unless:
      metadata.annotations[alb.ingress.kubernetes.io/certificate-arn]: set
      metadata.annotations[alb.ingress.kubernetes.io/group.name]: set
      IngressClassParams.elbv2.k8s.aws spec.group: set
      IngressClassParams.elbv2.k8s.aws spec.certificateArn: set
    message: it redirects to HTTPS and has no listener for that, so the controller makes no load balancer
    advice: Add HTTPS to the annotation alb.ingress.kubernetes.io/listen-ports.
    source: model
  - name: scheme-unknown
    for: Ingress.networking.k8s.io
    when:
      metadata.annotations[alb.ingress.kubernetes.io/scheme]: {not: [internal, internet-facing]}
    any: *ofItsClass
    unless: {IngressClassParams.elbv2.k8s.aws spec.scheme: set}
    message: its scheme is neither internal nor internet-facing, so the controller makes no load balancer
    advice: Set the annotation alb.ingress.kubernetes.io/scheme to one of the two.
    source: model
  - name: name-too-long
    for: Ingress.networking.k8s.io
    when:
      length metadata.annotations[alb.ingress.kubernetes.io/load-balancer-name]: {above: 32}
    any: *ofItsClass
    message: the name of its load balancer is longer than 32 characters, so the controller makes none
    advice: Shorten the annotation alb.ingress.kubernetes.io/load-balancer-name.
    source: model
