apiVersion: flowcontrol.apiserver.k8s.io/v1beta3
kind: PriorityLevelConfiguration
metadata:
  name: shop
spec:
  type: Limited
  limited:
    limitResponse: {type: Reject}
