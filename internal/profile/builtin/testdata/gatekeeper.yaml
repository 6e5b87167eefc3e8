given:
  installed Deployment gatekeeper-system/webhook:
    image: openpolicyagent/gatekeeper:v3.20.0
    args: [--operation=webhook, --exempt-namespace=gatekeeper-system]
examples:
  - rule: namespace-not-exempt
    given:
      installed Deployment gatekeeper-system/webhook: {}
      Namespace tools: {labels: {admission.gatekeeper.sh/ignore: "yes"}}
      installed ValidatingWebhookConfiguration.admissionregistration.k8s.io gatekeeper: {webhooks: [{name: check-ignore-label.gatekeeper.sh}]}
    fails: {}
    passes: {args: [--operation=webhook, --exempt-namespace=gatekeeper-system, --exempt-namespace=tools]}
  - rule: config-name
    fails: {Config.config.gatekeeper.sh gatekeeper-system/sync: {}}
    passes: {Config.config.gatekeeper.sh gatekeeper-system/config: {}}
  - rule: config-elsewhere
    fails: {Config.config.gatekeeper.sh default/config: {}}
    passes: {Config.config.gatekeeper.sh gatekeeper-system/config: {}}
