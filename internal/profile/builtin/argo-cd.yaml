apiVersion: profile.willrun/v1
kind: Operator
name: argo-cd
summary: Argo CD's own install, with an Ingress that loops and settings that it does not read.
sources:
  ingress: argoproj/argo-cd at 37ee0097cf (after v3.5.1), docs/operator-manual/ingress.md; its issues 2953 and 20856
  settings: argoproj/argo-cd, util/settings/settings.go at 37ee0097cf and at each release from v2.7.0 to v3.0.0
  rbac: argoproj/argo-cd at 37ee0097cf, loadPolicyLine in util/rbac/rbac.go
  shards: argoproj/argo-cd at 37ee0097cf, controller/sharding/sharding.go and docs/operator-manual/high_availability.md
reads: {flags: ["{,/usr/local/bin/}argocd-{server,application-controller}"]}
detect:
  kinds: [StatefulSet, Deployment]
  image: argocd|argo-cd
  when: ${(container.get('command', []) + container.get('args', []) + [container.name]).exists(word, word.endsWith('application-controller'))}
components:
  server:
    kinds: [Deployment]
    image: argocd|argo-cd
    when: ${(container.get('command', []) + container.get('args', []) + [container.name]).exists(word, word.endsWith('argocd-server'))}

rules:
  - name: redirect-loop
    component: server
    for: Ingress.networking.k8s.io
    when:
      spec.rules.http.paths.backend.service.name: &server {matches: 'argo-?cd(-\d+)?-server$'}
    any:
      spec.ingressClassName: "*nginx*"
      metadata.annotations[kubernetes.io/ingress.class]: "*nginx*"
      spec.rules.http.paths.backend.service.port.number: 80
      spec.rules.http.paths.backend.service.port.name: http
    unless:
      flag insecure: true
      env ARGOCD_SERVER_INSECURE: true
      metadata.annotations[*protocol]: {matches: '(?i)https|grpcs|h2'}
      keys metadata.annotations: ["*passthrough*", "*ssl-services", "*server-ssl", "*secure-backends"]
      keys Service/* metadata.annotations: ["*serversscheme", "*app-protocols"]
    severity: warning
    message: it sends plain HTTP to Argo CD's server, which answers with a redirect to HTTPS, so a browser goes round in a loop
    advice: Set server.insecure to "true" in argocd-cmd-params-cm, or have the Ingress speak HTTPS to its backend.
    source: ingress
  - name: tls-to-plain-server
    component: server
    for: Ingress.networking.k8s.io
    when:
      spec.rules.http.paths.backend.service.name: *server
      metadata.annotations[*backend-protocol]: HTTPS
    any: {flag insecure: true, env ARGOCD_SERVER_INSECURE: true}
    severity: warning
    message: it speaks HTTPS to Argo CD's server, which runs without TLS, so each request fails with 502
    advice: Remove the annotation backend-protocol, or switch server.insecure off.
    source: ingress
  - name: label-missing
    component: &either [main, server]
    for: ConfigMap
    when:
      metadata.name: argocd-cm
      metadata.labels[app.kubernetes.io/part-of]: {none: argocd}
    message: it lacks the label app.kubernetes.io/part-of=argocd, so Argo CD reports that argocd-cm is not found
    advice: Add the label.
    fix:
      metadata.labels[app.kubernetes.io/part-of]: argocd
    source: settings
  - name: repositories-moved
    component: *either
    for: ConfigMap
    versions: ">=3"
    when:
      metadata.name: argocd-cm
      keys field data: [repositories, repository.credentials, helm.repositories]
    severity: warning
    message: Argo CD 3 no longer reads repositories from argocd-cm, so it has no credentials for them
    advice: Make a Secret for each repository, with the label argocd.argoproj.io/secret-type=repository.
    source: settings
  - name: plugins-moved
    component: *either
    for: ConfigMap
    versions: ">=2.8"
    when: {metadata.name: argocd-cm, keys field data: configManagementPlugins}
    severity: warning
    message: Argo CD <version> no longer reads configManagementPlugins from argocd-cm, so an Application that uses one cannot be rendered
    advice: Run each plugin as a sidecar of the repo server.
    source: settings
  - name: dex-needs-url
    component: *either
    for: ConfigMap
    when:
      metadata.name: argocd-cm
      keys field data: dex.config
    unless: {keys field data: url}
    severity: warning
    message: it has dex.config and no url, so Argo CD offers no single sign-on
    advice: Set url to the address at which users reach Argo CD.
    source: settings
  - name: policy-invalid
    sensitive: true
    component: server
    for: ConfigMap
    when:
      metadata.name: argocd-rbac-cm
      field data[policy.csv]: {matches: '(?m)^[ \t]*(p(,[^,\n]*){1,4}|g,[^,\n]*|g(,[^,\n"]*){3,})$'}
    message: a line of policy.csv has the wrong number of fields, so Argo CD's server refuses the whole policy
    advice: Write "p, subject, resource, action, object, allow" and "g, subject, role".
    source: rbac
  - name: shards-without-pods
    when: {spec.replicas: {default: 1, below: <env ARGOCD_CONTROLLER_REPLICAS>, above: 0}}
    severity: warning
    message: it divides the clusters among <env ARGOCD_CONTROLLER_REPLICAS> controllers and runs fewer, so some clusters are never synced
    advice: Give ARGOCD_CONTROLLER_REPLICAS the same value as replicas.
    source: shards
