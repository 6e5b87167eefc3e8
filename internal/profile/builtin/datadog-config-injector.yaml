apiVersion: profile.willrun/v1
kind: Injector
name: datadog-config-injector
title: Datadog's admission controller
summary: In the mode socket it gives a pod that opts in a host path, which Pod Security baseline refuses.
sources:
  config: DataDog/datadog-agent, pkg/clusteragent/admission, common/label_selectors.go and mutate/config; the defaults in pkg/config/setup
webhooks: [datadog.webhook.agent.config, datadog.webhook.standard.tags, datadog.webhook.config, datadog.webhook.tags]
reads: {env: [DD_ADMISSION_CONTROLLER_INJECT_CONFIG_MODE]}
variables:
  env: "${settings == null ? {} : settings}"
  labels: ${object.metadata.get('labels', {})}
  mode: ${labels.get('admission.datadoghq.com/config.mode', env.get('DD_ADMISSION_CONTROLLER_INJECT_CONFIG_MODE', 'hostip'))}
  volumes: ${object.spec.get('volumes', [])}
  optsIn: ${labels.get('admission.datadoghq.com/enabled', env.get('DD_ADMISSION_CONTROLLER_MUTATE_UNLABELLED', 'false')) == 'true'}
  isOwn: ${home.metadata.name in ['kube-system', service.get('ns', '')]}
# In the other modes it adds only variables.
when: ${optsIn && !isOwn && (mode in ['socket', 'csi'] || settings == null && !handWritten) && !volumes.exists(v, v.name == 'datadog')}
unknown: "${mode == 'socket' ? '' : mode == 'csi' ? 'it adds a volume of its CSI driver' : 'its Deployment is not seen, so its mode is not known'}"
changes:
  spec:
    volumes: "${volumes + [{'name': 'datadog', 'hostPath': {'path': '/var/run/datadog', 'type': 'DirectoryOrCreate'}}]}"
    containers: >-
      ${object.spec.containers.map(c, c.get('volumeMounts', []).exists(m, m.mountPath == '/var/run/datadog') ? c :
      merge(c, {'volumeMounts': c.get('volumeMounts', []) + [{'name': 'datadog', 'mountPath': '/var/run/datadog', 'readOnly': true}]}))}
source: config
