given:
  Deployment shop/web: {}
  nodes: [{}, {labels: {kubernetes.io/os: windows}}]
examples:
  - {rule: no-os-selector, fails: {}, passes: {pod: {nodeSelector: {kubernetes.io/os: linux}}}}
