given:
  StatefulSet data/db:
    image: bitnamilegacy/mongodb:6.0.13-debian-11-r21
    pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
examples:
  - {rule: skips-a-major, fails: {from: 4.4.15}, passes: {from: 5.0.24}}
  - {rule: skips-a-release, fails: {tag: 5.0.24, from: 4.2.21}, passes: {tag: 5.0.24, from: 4.4.15}}
  - {rule: bitnami-on-arm, fails: {nodes: [{arch: arm64}]}, passes: {}}
