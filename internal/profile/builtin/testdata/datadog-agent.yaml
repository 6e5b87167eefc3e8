given:
  DaemonSet datadog/datadog:
    image: gcr.io/datadoghq/agent:7.68.0
examples:
  - {rule: no-host-name, given: {platform: kind}, fails: {}, passes: {env: {DD_KUBELET_TLS_VERIFY: "false"}}}
  - rule: aks-kubelet
    given: {platform: aks, env: {DD_KUBERNETES_KUBELET_HOST: 10.224.0.4}}
    fails: {}
    passes: {nodes: [{labels: {kubernetes.azure.com/kubelet-serving-ca: cluster}}]}
  - {rule: key-missing, fails: {env: {DD_API_KEY: MISSING}}, passes: {env: {DD_API_KEY: "0123"}}}
  - rule: health-port-differs
    given: {container: {livenessProbe: {httpGet: {path: /live, port: 5555}}}}
    fails: {env: {DD_HEALTH_PORT: "5556"}}
    passes: {env: {DD_HEALTH_PORT: "5555"}}
