given:
  Deployment shop/hook: {}
  Service shop/hook: {spec: {selector: {app: hook}, ports: [{port: 443}]}}
  ValidatingWebhookConfiguration hook:
    webhooks: [{name: hook.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: shop, name: hook}}}]
  installed DaemonSet kube-system/calico-node: {}
  nodes: [{kubelet: v1.34.1-eks-113cf36}]
examples:
  - {rule: webhook-on-overlay, fails: {}, passes: {pod: {hostNetwork: true}}}
