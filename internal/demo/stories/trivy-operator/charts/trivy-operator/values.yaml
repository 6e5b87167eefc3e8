operator:
  builtInTrivyServer: false
trivy:
  storageClassName: ""
trivyOperator:
  scanJobTolerations: []
