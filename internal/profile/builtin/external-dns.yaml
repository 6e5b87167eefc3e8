apiVersion: profile.willrun/v1
kind: Operator
name: external-dns
summary: Providers and flags that a release has dropped, and the CRDs, rights and credentials that its sources and providers need.
sources:
  flags: kubernetes-sigs/external-dns, pkg/apis/externaldns/types.go of each release from v0.7.0 to v0.22.0, and issue 3250
  validation: kubernetes-sigs/external-dns at v0.22.0, pkg/apis/externaldns/validation, and provider/cloudflare and provider/azure
  sources: kubernetes-sigs/external-dns, releases 0.13 to 0.22, the folder source, and issues 1017, 1866 and 3488
detect:
  kinds: [Deployment]
  image: external-dns

controller:
  namespaces: ${flags.get('namespace', '')}
  source: flags

rules:
  - name: provider-gone-in-15
    versions: ">=0.15"
    when: {flag provider: [bluecat, dyn, hetzner, infoblox, rcodezero, safedns, vinyldns, vultr]}
    message: &providerGone external-dns <version> no longer has the provider <flag provider>, so it exits at start
    advice: &useWebhook Run that provider as a webhook beside it, with --provider=webhook.
    source: flags
  - name: provider-gone-in-18
    versions: ">=0.18"
    when: {flag provider: [designate, ibmcloud, rdns, tencentcloud, ultradns]}
    message: *providerGone
    advice: *useWebhook
    source: flags
  - name: provider-gone-in-21
    versions: ">=0.21"
    when: {flag provider: digitalocean}
    message: *providerGone
    advice: *useWebhook
    source: flags
  - name: provider-gone-in-22
    versions: ">=0.22"
    when: {flag provider: [akamai, plural, transip]}
    message: *providerGone
    advice: *useWebhook
    source: flags
  - name: flag-gone-in-19
    versions: ">=0.19"
    any: {flag txt-new-format-only: set, flag traefik-disable-legacy: set, flag cloudflare-zones-per-page: set, flag pdns-tls-enabled: set}
    message: external-dns <version> no longer has <setting>, so it exits at start
    advice: Remove it.
    fix: remove
    source: flags
  - name: flag-gone-in-22
    versions: ">=0.22"
    any: {flag pihole-api-version: set, flag rfc2136-create-ptr: set}
    message: external-dns <version> no longer has <setting>, so it exits at start
    advice: Remove it. --create-ptr has taken the place of --rfc2136-create-ptr.
    source: flags
  - name: policy-missing
    versions: ">=0.22"
    when: {flag provider: set, flag policy: empty, env EXTERNAL_DNS_POLICY: unset}
    unless: {version: unset}
    message: --policy has had no default since 0.22, so it exits at start
    advice: Set --policy to upsert-only, or to sync if it may also delete records.
    helm: policy
    source: validation
  - name: annotation-prefix
    for: [Service, Ingress.networking.k8s.io]
    versions: ">=0.22"
    when:
      metadata.annotations[external-dns.alpha.kubernetes.io/hostname]: set
      metadata.annotations[external-dns.kubernetes.io/hostname]: unset
      flag annotation-prefix: unset
      env EXTERNAL_DNS_ANNOTATION_PREFIX: unset
    unless: {addon external-dns: "<0.22"}
    severity: warning
    message: since 0.22 external-dns reads the annotations under external-dns.kubernetes.io, so it makes no record for this host name
    advice: Rename the annotations, or give external-dns --annotation-prefix=external-dns.alpha.kubernetes.io/.
    source: flags
  - name: switch-with-value
    when:
      args:
        - --aws-evaluate-target-health=*
        - --aws-prefer-cname=*
        - --aws-zone-match-parent=*
        - --cloudflare-proxied=*
        - --dry-run=*
        - --events=*
        - --ignore-hostname-annotation=*
        - --ignore-ingress-rules-spec=*
        - --ignore-ingress-tls-spec=*
        - --once=*
        - --pihole-tls-skip-verify=*
        - --publish-host-ip=*
        - --publish-internal-services=*
        - --rfc2136-gss-tsig=*
        - --rfc2136-insecure=*
        - --rfc2136-tsig-axfr=*
        - --rfc2136-use-tls=*
    message: <setting> is a switch and is given a value, so it exits at start
    advice: Write the switch without =true, or leave it out.
    source: flags
  - name: flag-repeated
    any:
      count flag provider: {above: 1}
      count flag policy: {above: 1}
      count flag registry: {above: 1}
      count flag interval: {above: 1}
      count flag log-level: {above: 1}
      count flag txt-owner-id: {above: 1}
      count flag txt-prefix: {above: 1}
      count flag namespace: {above: 1}
      count flag annotation-filter: {above: 1}
    message: <setting> is given twice, so it exits at start
    advice: Set it through the chart's own value, and not as an extra argument.
    source: flags
  - name: prefix-and-suffix
    when: {flag txt-prefix: {matches: .}, flag txt-suffix: {matches: .}}
    message: it has both --txt-prefix and --txt-suffix, so it exits at start
    advice: Keep one of the two.
    source: validation
  - name: endpoint-crd-missing
    when:
      flag source: crd
      flag crd-source-kind: [unset, DNSEndpoint]
      flag crd-source-apiversion: [unset, externaldns.k8s.io/*]
      api DNSEndpoint.externaldns.k8s.io: unset
    message: it has the source crd and the cluster has no kind DNSEndpoint, so it exits at start
    advice: Apply the CRD first, or remove the source.
    helm: sources
    source: sources
  - name: gateway-crds-missing
    when: {flag source: gateway-*route, api Gateway.gateway.networking.k8s.io: unset}
    message: it has a source of the Gateway API and the cluster lacks those CRDs, so it exits at start
    advice: Apply the CRDs first, or remove the source.
    helm: sources
    source: sources
  - name: route-crd-missing
    each: flag source
    when:
      api Gateway.gateway.networking.k8s.io: set
      item: [gateway-tcproute, gateway-udproute]
      api TCPRoute.gateway.networking.k8s.io: unset
      api UDPRoute.gateway.networking.k8s.io: unset
    message: it has the source <item>, and the cluster's Gateway API lacks that kind, so it exits at start
    advice: Apply the experimental CRDs of the Gateway API, or remove the source.
    helm: sources
    source: sources
  - name: istio-crds-missing
    when: {flag source: istio-*, api Gateway.networking.istio.io: unset, addon istiod: unset}
    message: it has a source of Istio and the cluster lacks Istio's CRDs, so it exits at start
    advice: Install Istio first, or remove the source.
    helm: sources
    source: sources
  - name: old-traefik-crds-missing
    versions: ">=0.14.1 <0.19"
    when: {flag source: traefik-proxy, flag traefik-disable-legacy: unset, api IngressRoute.traefik.containo.us: unset}
    message: its source traefik-proxy also waits for the group traefik.containo.us, which the cluster lacks, so it exits at start
    advice: Add --traefik-disable-legacy.
    source: sources
  - name: cloudflare-token-missing
    when: {flag provider: cloudflare, env CF_API_TOKEN: unset, env CF_API_KEY: unset}
    unless: {pod initContainers: set, container command: set, spec.template.metadata.annotations: set}
    message: it has the provider cloudflare and neither CF_API_TOKEN nor CF_API_KEY, so it exits at start
    advice: Set CF_API_TOKEN from a Secret.
    helm: env
    source: validation
  - name: azure-file-missing
    when:
      flag provider: [azure, azure-dns, azure-private-dns]
      flag azure-config-file: unset
      env EXTERNAL_DNS_AZURE_CONFIG_FILE: unset
      container volumeMounts.mountPath: {none: /etc/kubernetes*}
    message: it has the provider <flag provider> and nothing is mounted at /etc/kubernetes/azure.json, so it exits at start
    advice: Mount a Secret with azure.json there. Workload identity needs that file too.
    source: validation

rights:
  - name: services
    when: {spec.template.spec.containers.args: --source=service}
    verbs: [list, watch]
    resources: [services]
    effect: it exits at start
    source: sources
  - name: endpoint-slices
    versions: ">=0.18"
    when: {spec.template.spec.containers.args: --source=service}
    unless: {spec.template.spec.containers.args: --service-type-filter=LoadBalancer}
    verbs: [list, watch]
    resources: [endpointslices.discovery.k8s.io]
    effect: it exits at start
    source: sources
  - name: ingresses
    versions: ">=0.10"
    when: {spec.template.spec.containers.args: --source=ingress}
    verbs: [list, watch]
    resources: [ingresses.networking.k8s.io]
    effect: it exits at start
    source: sources
  - name: routes
    when: {spec.template.spec.containers.args: --source=gateway-httproute}
    verbs: [list, watch]
    resources: [httproutes.gateway.networking.k8s.io]
    effect: it exits at start
    source: sources
