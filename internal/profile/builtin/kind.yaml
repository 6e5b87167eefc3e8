apiVersion: profile.willrun/v1
kind: Platform
name: kind
title: kind
summary: It has a default storage class, and no load balancer or ingress controller. The advice says how to add them.
sources:
  balancer: kubernetes-sigs/kind at fed26882, site/content/docs/user/loadbalancer.md
  ingress: kubernetes-sigs/kind at fed26882, site/content/docs/user/ingress.md
detect:
  - providerID: ^kind://
advice:
  - {code: load-balancer-no-address, text: "On kind, run cloud-provider-kind on the host.", source: balancer}
  - code: ingress-not-served
    when: ${cluster.list('IngressClass.networking.k8s.io', '') == []}
    text: kind brings no ingress controller. cloud-provider-kind 0.9.0 or later serves Ingresses.
    source: ingress
