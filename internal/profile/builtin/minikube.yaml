apiVersion: profile.willrun/v1
kind: Platform
name: minikube
title: minikube
summary: It has a default storage class, and no load balancer, ingress controller or metrics. The advice says how to add them.
sources:
  tunnel: kubernetes/minikube at 1b65bb2f, site/content/en/docs/handbook/accessing.md
  addons: kubernetes/minikube at 0001e81c, pkg/minikube/assets/addons.go
detect:
  - label: minikube.k8s.io/name
advice:
  - {code: load-balancer-no-address, text: "On minikube, keep `minikube tunnel` running.", source: tunnel}
  - code: ingress-not-served
    when: ${cluster.list('IngressClass.networking.k8s.io', '') == []}
    text: On minikube, run `minikube addons enable ingress`.
    source: addons
  - {code: autoscaler-without-metrics, text: "On minikube, run `minikube addons enable metrics-server`.", source: addons}
