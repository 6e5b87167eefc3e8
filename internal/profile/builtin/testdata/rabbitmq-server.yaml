given:
  StatefulSet data/queue:
    image: rabbitmq:3.12.3-management
    pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
examples:
  - {rule: skips-a-minor, fails: {from: 3.10.8-management}, passes: {from: 3.11.18-management}}
  - {rule: downgrade, fails: {from: 3.13.7}, passes: {from: 3.12.9}}
