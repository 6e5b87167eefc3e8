apiVersion: profile.willrun/v1
kind: Operator
name: datadog-agent
summary: Kubelet certificates that the Datadog Agent cannot verify, a key that is not set, and a probe on the wrong port.
sources:
  hostname: DataDog/datadog-agent issue 14152, and DataDog/helm-charts issue 1713
  aks: DataDog/helm-charts issues 114 and 636
  chart: DataDog/helm-charts at 79f7c74fd, charts/datadog/templates/NOTES.txt and secret-api-key.yaml
detect:
  kinds: [DaemonSet]
  image: agent
  repository: datadog
components:
  cluster:
    image: cluster-agent
    repository: datadog

rules:
  - name: no-host-name
    versions: ">=7.40"
    when: {platform: [kind, minikube, talos]}
    unless:
      env DD_KUBELET_TLS_VERIFY: false
      env DD_KUBELET_CLIENT_CA: set
      container env.name: [DD_HOSTNAME, DD_HOSTNAME_FILE]
      image .*(csr|cert)-approver: set
    severity: warning
    message: it asks the kubelet for the host's name and cannot verify the kubelet's own certificate, so it exits at start
    advice: Have the cluster sign the kubelets' certificates. On a test cluster, set datadog.kubelet.tlsVerify to false.
    helm: datadog.kubelet.tlsVerify
    source: hostname
  - name: aks-kubelet
    when:
      platform: aks
      node metadata.labels[kubernetes.azure.com/kubelet-serving-ca]: [unset, self]
      container env.name: DD_KUBERNETES_KUBELET_HOST
    unless: {env DD_KUBELET_TLS_VERIFY: false, env DD_KUBELET_CLIENT_CA: set}
    severity: warning
    message: it cannot verify the certificates that these kubelets of AKS sign themselves, so it has no metrics of pods
    advice: Set datadog.kubelet.hostCAPath to /etc/kubernetes/certs/kubeletserver.crt, and take datadog.kubelet.host from spec.nodeName.
    helm: datadog.kubelet.hostCAPath
    source: aks
  - name: key-missing
    component: [main, cluster]
    when: {env DD_API_KEY: {matches: '^(MISSING|.DATADOG_API_KEY.)$'}}
    message: its API key is the chart's placeholder, so nothing reaches Datadog
    advice: Set datadog.apiKeyExistingSecret to a Secret with the key api-key.
    helm: datadog.apiKey
    source: chart
  - name: health-port-differs
    when:
      container livenessProbe.httpGet.port: {matches: '^\d+$', not: <env DD_HEALTH_PORT>}
    message: its liveness probe asks another port than DD_HEALTH_PORT, so it is restarted again and again
    advice: Set the probes' port and agents.containers.agent.healthPort to one number.
    source: chart
