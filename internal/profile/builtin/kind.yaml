apiVersion: profile.willrun/v1
kind: Platform
name: kind
title: kind
summary: It has a default storage class, and no load balancer or ingress controller. The advice says how to add them.
sources:
  balancer: https://kind.sigs.k8s.io/docs/user/loadbalancer/ and helm/chart-testing issue 325
  ingress: https://kind.sigs.k8s.io/docs/user/ingress/
detect:
  - providerID: ^kind://
advice:
  - {code: load-balancer-no-address, text: "On kind, run cloud-provider-kind on the host.", source: balancer}
  - code: ingress-not-served
    when: ${cluster.list('IngressClass.networking.k8s.io', '') == []}
    text: kind brings no ingress controller.
    source: ingress
