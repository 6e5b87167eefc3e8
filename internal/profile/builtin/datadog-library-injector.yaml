apiVersion: profile.willrun/v1
kind: Injector
name: datadog-library-injector
title: Datadog's admission controller
summary: It changes only a pod that names a tracing library, or any where instrumentation is on. What it then adds is a gap.
sources:
  targets: DataDog/datadog-agent, pkg/clusteragent/admission/mutate/autoinstrumentation, target_mutator.go and annotation
webhooks: [datadog.webhook.lib.injection, datadog.webhook.auto.instrumentation]
reads: {env: [DD_APM_INSTRUMENTATION_*_NAMESPACES]}
variables:
  env: "${settings == null ? {} : settings}"
  here: '"${home.metadata.name}"'
  enabledIn: ${env.get('DD_APM_INSTRUMENTATION_ENABLED_NAMESPACES', '[]')}
  isInstrumented: >-
    ${env.get('DD_APM_INSTRUMENTATION_ENABLED', 'false') == 'true' && (enabledIn == '[]' || enabledIn.contains(here)) &&
    !env.get('DD_APM_INSTRUMENTATION_DISABLED_NAMESPACES', '').contains(here) && !(home.metadata.name in ['kube-system', service.get('ns', '')])}
  namesLibrary: ${object.metadata.get('annotations', {}).exists(key, key.matches('^admission[.]datadoghq[.]com/.*-lib[.]'))}
when: ${namesLibrary || isInstrumented || settings == null && !handWritten}
unknown: "${namesLibrary || isInstrumented ? '' : 'its Deployment is not seen, so it is not known whether it instruments every pod'}"
source: targets
