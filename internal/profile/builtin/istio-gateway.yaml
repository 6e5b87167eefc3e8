apiVersion: profile.willrun/v1
kind: Operator
name: istio-gateway
summary: A gateway whose image "auto" no injector replaces.
sources:
  auto: istio/istio issues 39282, 46307 and 58911, and ImageAutoWithoutInjectionError in pkg/config/analysis/msg/messages.yaml at 1.30.3
detect:
  image: auto
# The placeholder has no version, and the rules hold for all.
rules:
  - name: no-injector
    when:
      container image: auto
      MutatingWebhookConfiguration.admissionregistration.k8s.io webhooks.name: {none: "*sidecar-injector.istio.io"}
      addon istiod: unset
    message: its image "auto" is a placeholder that Istio's injector replaces, and the cluster has no such injector, so the pull fails
    advice: Install istiod first, and wait until it is ready.
    source: auto
  - name: injection-disabled
    when:
      container image: auto
    any:
      namespace metadata.labels[istio-injection]: disabled
      spec.template.metadata.labels[sidecar.istio.io/inject]: false
      pod hostNetwork: true
    message: its image "auto" is a placeholder that Istio's injector replaces, and <setting> keeps the injector away, so the pull fails
    advice: Install the gateway where injection is not disabled, and without hostNetwork.
    source: auto
