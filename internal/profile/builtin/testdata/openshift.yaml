given:
  Deployment shop/web: {pod: {volumes: [{name: keys, csi: {driver: keys.example.com}}]}}
  installed CSIDriver keys.example.com: {spec: {volumeLifecycleModes: [Ephemeral]}}
  platform: openshift
examples:
  - rule: inline-csi-volume
    fails: {}
    passes: {installed CSIDriver keys.example.com: {labels: {security.openshift.io/csi-ephemeral-volume-profile: restricted}}}
