apiVersion: profile.willrun/v1
kind: Operator
name: coredns
summary: A Corefile that a release of CoreDNS refuses or that does not serve its probes, and what its container needs.
sources:
  plugins: coredns/coredns, plugin.cfg and plugin/kubernetes of each release from v1.4.0 to v1.14.7
  image: coredns/coredns at v1.11.0, Dockerfile
  manual: coredns/coredns at v1.14.7, README.md of the plugins ready, health, hosts and loop
detect:
  kinds: [Deployment, DaemonSet]
  image: coredns|mirrored-coredns-coredns
files:
  corefile: {flag: conf, format: text}

rules:
  - name: proxy-plugin
    versions: ">=1.5"
    when: {corefile: {matches: '(?m)^\s*proxy\s'}}
    message: CoreDNS has had no proxy plugin since 1.5, so it exits at start
    advice: Use the forward plugin.
    source: plugins
  - name: dropped-in-1-7
    versions: ">=1.7"
    when: {corefile: {matches: '(?m)^\s*kubernetes\s[^{}]*\{[^}]*^\s*(upstream|resyncperiod)\b|^\s*federation\s'}}
    message: CoreDNS has had none of upstream, resyncperiod and federation since 1.7, so it exits at start
    advice: Remove that line from the Corefile.
    source: plugins
  - name: external-plugin
    when:
      corefile:
        matches: '(?m)^\s*(k8s_gateway|kubernetai|alternate|fanout|redisc?|unbound|mdns|multicluster\s+clusterset\.local\s*\{)(\s|$)'
      container image: [registry.k8s.io/*, coredns/coredns*, docker.io/coredns/*]
    message: its Corefile uses a plugin that is not built into this image, so CoreDNS exits at start
    advice: Use an image that was built with the plugin, or remove it.
    source: plugins
  - name: hosts-twice
    when: {corefile: {matches: '(?m)^[ \t]+hosts\b.*\n(?:(?:[ \t].*)?\n)*?[ \t]+hosts\b', notMatches: '(?m)^[ \t]+\S*:\d+\s*\{'}}
    message: a server of its Corefile has the hosts plugin twice, so CoreDNS exits at start
    advice: Put all entries in one hosts block.
    source: manual
  - name: ready-plugin-missing
    when:
      container readinessProbe.httpGet.path: /ready
      corefile: {notMatches: '(?m)^[^#\n]*\bready\b|^\s*import\s+[^/\s]'}
    message: its readiness probe asks the ready plugin, which its Corefile lacks, so it never becomes ready
    advice: Add the line ready to the Corefile.
    source: manual
  - name: health-plugin-missing
    when:
      container livenessProbe.httpGet.path: /health
      corefile: {notMatches: '(?m)^[^#\n]*\bhealth\b|^\s*import\s+[^/\s]'}
    message: its liveness probe asks the health plugin, which its Corefile lacks, so it is restarted again and again
    advice: Add the line health to the Corefile.
    source: manual
  - name: forwards-to-itself
    when: {corefile: {matches: '(?ms)^\.(:53)?\s*\{(?:\n[ \t][^\n]*)*?\n\s*forward\s+\.\s+127\.0\.0\.(1|53)(:53)?\s'}}
    unless: {pod hostNetwork: true, corefile: {matches: '(?m)^\s*bind\s'}}
    message: it forwards queries to its own loopback address, which is a loop
    advice: Forward to the address of a real resolver.
    source: manual
  - name: capability-dropped
    versions: ">=1.11"
    when:
      container securityContext.capabilities.drop: [ALL, all, NET_BIND_SERVICE]
      container securityContext.capabilities.add: {none: [NET_BIND_SERVICE, CAP_NET_BIND_SERVICE]}
      container image: [registry.k8s.io/*, coredns/coredns*, docker.io/coredns/*]
    unless: {container securityContext.privileged: true}
    message: its program has the file capability NET_BIND_SERVICE and the container drops that, so the kernel does not start it
    advice: Add NET_BIND_SERVICE to its capabilities. The restricted Pod Security level allows that.
    source: image

rights:
  - name: endpoint-slices
    versions: ">=1.8.1"
    when: {metadata.namespace: kube-system}
    verbs: [list, watch]
    resources: endpointslices.discovery.k8s.io
    effect: it never becomes ready
    source: plugins
