apiVersion: profile.willrun/v1
kind: Operator
name: metrics-server
summary: Kubelet certificates that it cannot verify, flags that it refuses, and the right to read the nodes' metrics.
sources:
  certificates: kubernetes-sigs/metrics-server issues 196 and 1282, and kubernetes/kubeadm issue 2028
  options: kubernetes-sigs/metrics-server at v0.5.0 and v0.9.0, cmd/metrics-server/app/options
  manual: kubernetes-sigs/metrics-server at v0.9.0, README.md and manifests/base/rbac.yaml
detect:
  kinds: [Deployment]
  image: metrics-server|mirrored-metrics-server
files:
  kubelet: {configMap: kube-system/kubelet-config, key: kubelet}

rules:
  - name: kubelet-certificate
    any:
      platform: [kind, minikube, talos]
      node os: Docker Desktop
      kubelet kind: KubeletConfiguration
    unless:
      flag kubelet-insecure-tls: true
      flag kubelet-certificate-authority: set
      flag deprecated-kubelet-completely-insecure: true
      kubelet serverTLSBootstrap: true
      image .*(csr|cert)-approver: set
    severity: warning
    message: the kubelets of this cluster sign their own certificates by default, so it reads no metrics and never becomes ready
    advice: Have the cluster sign the kubelets' certificates (serverTLSBootstrap). On a test cluster, add --kubelet-insecure-tls.
    helm: args
    source: certificates
  - name: resolution-too-short
    versions: ">=0.5"
    when: {flag metric-resolution: {duration: true, below: 10s}}
    message: --metric-resolution is below 10s, so it exits at start
    advice: Set it to 15s or more.
    source: options
  - name: authority-and-insecure
    versions: ">=0.5"
    when: {flag kubelet-insecure-tls: true, flag kubelet-certificate-authority: set}
    message: it has both --kubelet-insecure-tls and --kubelet-certificate-authority, so it exits at start
    advice: Remove --kubelet-insecure-tls.
    source: options
  - name: port-differs
    when:
      flag secure-port: {not: "<container ports[name=https].containerPort>"}
      container readinessProbe.httpGet.port: https
    message: --secure-port differs from the container's port https, so its probes always fail
    advice: Set both to one number. The chart's containerPort does that.
    helm: containerPort
    source: manual
  - name: kubernetes-too-new
    versions: "<0.4"
    when: {kubernetes: ">=1.22"}
    message: metrics-server <version> works only up to Kubernetes 1.21
    advice: Upgrade metrics-server.
    source: manual

rights:
  - name: node-metrics
    versions: ">=0.6"
    verbs: get
    resources: nodes/metrics
    effect: the kubelets refuse it and it never becomes ready
    source: manual
