apiVersion: profile.willrun/v1
kind: Injector
name: istio
title: Istio
summary: Which pods get istio-proxy, with its init container, security contexts and resources.
sources:
  injector: >-
    istio/istio, tags 1.20.0 to 1.30.0 and commit 86c9f01 (1.32 in development).
    Which pods: injectRequired in pkg/kube/inject/inject.go, and templates/mutatingwebhook.yaml of the chart
    manifests/charts/istio-control/istio-discovery.
    The containers: that chart's files/injection-template.yaml, files/gateway-injection-template.yaml and values.yaml.
    Their order, overrides and native sidecars: reorderPod, reapplyOverwrittenContainers, adjustInitContainerUser and DetectNativeSidecar in
    pkg/kube/inject/webhook.go, and ENABLE_NATIVE_SIDECARS in pilot/pkg/features.
    The user on OpenShift: GetProxyIDs in pkg/kube/inject/inject.go.
reads:
  env: [ENABLE_NATIVE_SIDECARS]
  excerpts:
    istio-sidecar-injector*/values:
      - global.hub
      - global.tag
      - global.variant
      - global.proxy.autoInject
      - global.proxy.capNetBindService
      - global.proxy.image
      - global.proxy.privileged
      - global.proxy.resources
      - global.proxy.seccompProfile
      - global.proxy_init.image
      - gateways.securityContext
      - istio_cni.enabled
      - pilot.cni.enabled
      - pilot.env.ENABLE_NATIVE_SIDECARS
      - sidecarInjectorWebhook.templates
    istio-sidecar-injector*/config: [policy, alwaysInjectSelector, neverInjectSelector, defaultTemplates]
    istio*/mesh: [defaultConfig.interceptionMode]
webhooks: [sidecar-injector.istio.io, "*.sidecar-injector.istio.io"]

withoutWebhook: >-
  ${homeLabels.get('istio-injection', '') != 'disabled' && (
  ('istio-injection' in homeLabels || 'istio.io/rev' in homeLabels) ? homeLabels.get('istio-injection', 'enabled') == 'enabled' && (seen || istiod != null || !input.has(home)) :
  (labels.get('sidecar.istio.io/inject', '') == 'true' || 'istio.io/rev' in labels) && (seen || istiod != null))}

variables:
  labels: ${object.metadata.get('labels', {})}
  notes: ${object.metadata.get('annotations', {})}
  homeLabels: ${home.metadata.get('labels', {})}

  # Each revision has its own istiod, Service and ConfigMaps, whose names end alike.
  ns: ${service.get('ns', 'istio-system')}
  revision: ${homeLabels.get('istio.io/rev', labels.get('istio.io/rev', 'default'))}
  suffix: "${service != {} ? service.name.replace('istiod', '', 1) : 'istio-injection' in homeLabels || revision == 'default' ? '' : '-' + revision}"
  settingsName: istio-sidecar-injector${suffix}
  seen: ${cluster.find('ConfigMap', ns, settingsName) != null}
  istiod: ${cluster.find('Deployment.apps', ns, 'istiod' + suffix)}
  defaults:
    global:
      hub: docker.io/istio
      proxy:
        resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 2000m, memory: 1024Mi}}
  written: ${cluster.document(ns, settingsName, 'values')}
  # A real ConfigMap has every value. One that was written by hand may have only those that matter.
  values: "${written.?global.?proxy.?resources.hasValue() || seen && !handWritten ? written : merge(defaults, written)}"
  config: ${cluster.document(ns, settingsName, 'config')}
  global: ${values.get('global', {})}
  proxyValues: ${global.get('proxy', {})}
  istiodImage: "${istiod == null ? [] : istiod.spec.template.spec.containers[0].image.split('@')[0].split(':')}"
  tag: "${string(global.get('tag', istiodImage.size() > 1 ? istiodImage[istiodImage.size() - 1] : 'latest'))}"

  asked: ${labels.get('sidecar.istio.io/inject', notes.get('sidecar.istio.io/inject', ''))}
  # Before 1.27 it took YAML's words for true, and any other word for false.
  choice: >-
    ${tag.atLeast('1.27') || asked == '' ? asked : asked.lowerAscii() in ['y', 'yes', 'true', 'on'] ? 'true' : 'false'}
  policy: ${config.get('policy', proxyValues.get('autoInject', 'enabled'))}
  templates: >-
    ${'inject.istio.io/templates' in notes ? notes['inject.istio.io/templates'].split(',').map(t, t.trim()) : config.get('defaultTemplates', ['sidecar'])}
  gateway: ${templates == ['gateway']}

  cni: ${values.?pilot.?cni.?enabled.orValue(false) || values.?istio_cni.?enabled.orValue(false)}
  mode: >-
    ${notes.get('sidecar.istio.io/interceptionMode', fromYAML(notes.get('proxy.istio.io/config', '{}')).get('interceptionMode',
    cluster.document(ns, 'istio' + suffix, 'mesh').get('defaultConfig', {}).get('interceptionMode', 'REDIRECT')))}
  nativeVariable: >-
    ${istiod == null ? [] : istiod.spec.template.spec.containers[0].get('env', []).filter(e, e.name == 'ENABLE_NATIVE_SIDECARS')}
  nativeSetting: >-
    ${nativeVariable != [] ? nativeVariable[0].get('value', '') :
    string(values.?pilot.?env.?ENABLE_NATIVE_SIDECARS.orValue(tag.atLeast('1.27') ? 'auto' : 'false'))}
  native: >-
    ${tag.atLeast('1.24') && 'sidecar.istio.io/nativeSidecar' in notes ? notes['sidecar.istio.io/nativeSidecar'] == 'true' :
    nativeSetting == 'true' || nativeSetting == 'auto' && oldestKubelet.atLeast('1.33')}

  # On OpenShift the proxy takes the last ID of the namespace's range.
  users: ${home.metadata.get('annotations', {}).get('openshift.io/sa.scc.uid-range', '1337/1')}
  groups: ${home.metadata.get('annotations', {}).get('openshift.io/sa.scc.supplemental-groups', users).split(',')[0]}
  ids: "${[users, groups].map(r, r.contains('/') ? int(r.split('/')[0]) + int(r.split('/')[1]) - 1 : int(r.split('-')[1]))}"
  # There it also disowns a user that the pod's own istio-proxy shares with the application, since OpenShift has assigned that.
  ownContext: ${(containers.filter(c, c.name == 'istio-proxy') + [{}])[0].get('securityContext', {})}
  assigned: >-
    ${users != '1337/1' && 'runAsUser' in ownContext &&
    containers.exists(c, !c.name.startsWith('istio-') && c.?securityContext.?runAsUser.orValue(-1) == ownContext.runAsUser)}
  ownIDs: "${assigned ? {} : ownContext}"

  imageTag: "${tag}${global.get('variant', '') in ['', 'default'] || tag.endsWith(global.variant) ? '' : '-' + global.variant}"
  images: >-
    ${[proxyValues, global.get('proxy_init', {})].map(v, cel.bind(chosen, notes.get('sidecar.istio.io/proxyImage', v.get('image', 'proxyv2')),
    chosen.contains('/') ? chosen : global.get('hub', '') + '/' + v.get('image', 'proxyv2') + ':' + imageTag))}
  # One annotation replaces all four defaults.
  annotated:
    requests: {cpu: "${notes[?'sidecar.istio.io/proxyCPU']}", memory: "${notes[?'sidecar.istio.io/proxyMemory']}"}
    limits: {cpu: "${notes[?'sidecar.istio.io/proxyCPULimit']}", memory: "${notes[?'sidecar.istio.io/proxyMemoryLimit']}"}
  resources: "${annotated.requests != {} || annotated.limits != {} ? annotated : proxyValues.get('resources', {})}"
  privileged: ${proxyValues.get('privileged', false)}
  seccomp: "${proxyValues.get('seccompProfile', {}) != {} ? proxyValues.seccompProfile : null}"
  needs: >-
    ${(mode == 'TPROXY' ? ['NET_ADMIN'] : []) +
    (string(notes.get('sidecar.istio.io/capNetBindService', proxyValues.get('capNetBindService', false))) == 'true' ? ['NET_BIND_SERVICE'] : [])}

  setUp:
    name: "${cni ? 'istio-validation' : 'istio-init'}"
    image: ${images[1]}
    resources: ${resources}
    securityContext:
      allowPrivilegeEscalation: ${privileged}
      privileged: ${privileged}
      capabilities: {add: "${cni ? null : ['NET_ADMIN', 'NET_RAW']}", drop: [ALL]}
      readOnlyRootFilesystem: ${cni}
      runAsNonRoot: ${cni}
      runAsUser: "${!cni ? 0 : mode == 'TPROXY' ? 1337 : ownIDs.get('runAsUser', ids[0])}"
      runAsGroup: "${!cni ? 0 : mode == 'TPROXY' ? 1337 : ownIDs.get('runAsGroup', ids[1])}"
      seccompProfile: ${seccomp}
  probe: {httpGet: {path: /healthz/ready, port: 15021}}
  proxy:
    name: istio-proxy
    image: ${images[0]}
    restartPolicy: "${native && !gateway ? 'Always' : null}"
    ports: [{name: http-envoy-prom, containerPort: 15090, protocol: TCP}]
    readinessProbe: ${probe}
    startupProbe: "${gateway ? null : probe}"
    resources: "${gateway ? null : resources}"
    volumeMounts: ${volumes.map(v, {'name':v.name, 'mountPath':mounts[v.name]})}
    securityContext: "${gateway ? {'runAsUser': ids[0], 'runAsGroup': ids[1]} : proxyContext}"
  proxyContext:
    allowPrivilegeEscalation: ${privileged}
    privileged: ${privileged}
    capabilities: {add: "${needs == [] ? null : needs}", drop: [ALL]}
    readOnlyRootFilesystem: true
    runAsNonRoot: ${needs == []}
    runAsUser: "${needs == [] ? ids[0] : 0}"
    runAsGroup: "${needs == [] ? ids[1] : 1337}"
    seccompProfile: ${seccomp}
  # One volume of each type that it adds. istiod writes its ConfigMap into every namespace, so that is never missing.
  volumes:
    - {name: istio-envoy, emptyDir: {medium: Memory}}
    - {name: istio-podinfo, downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}
    - {name: istio-token, projected: {sources: [{serviceAccountToken: {path: istio-token, audience: istio-ca, expirationSeconds: 43200}}]}}
    - {name: istiod-ca-cert, configMap: {name: istio-ca-root-cert, optional: true}}
  mounts: {istio-envoy: /etc/istio/proxy, istio-podinfo: /etc/istio/pod, istio-token: /var/run/secrets/tokens, istiod-ca-cert: /var/run/secrets/istio}

  # A container that the pod has under one of its names overrides the template's, except for the image `auto`.
  added: >-
    ${((gateway || mode == 'NONE' ? [] : [setUp]) + [proxy]).map(c, patchContainers([c],
    containers.filter(own, own.name == c.name).map(own, own.get('image', '') == 'auto' ? merge(own, {'image': c.image}) : own) +
    (assigned ? [{'name': c.name, 'securityContext': {'runAsUser': c.securityContext.runAsUser, 'runAsGroup': c.securityContext.runAsGroup}}] : []))[0])}
  ownInit: ${object.spec.get('initContainers', []).filter(c, !added.exists(a, a.name == c.name))}
  own: ${object.spec.containers.filter(c, !added.exists(a, a.name == c.name))}
  sidecars: ${added.filter(c, c.name == 'istio-proxy')}
  setUps: ${added.filter(c, c.name != 'istio-proxy')}
  asInit: ${native && !gateway}
  # The kubelet runs native sidecars from 1.29 on.
  mayBeNative: ${tag.atLeast('1.24') && oldestKubelet.atLeast('1.29')}

when: >-
  ${!object.spec.get('hostNetwork', false) && !(home.metadata.name in ['kube-system', 'kube-public', 'kube-node-lease', 'local-path-storage']) &&
  choice != 'false' && policy in ['enabled', 'disabled'] && (choice == 'true' ||
  !config.get('neverInjectSelector', []).exists(s, s != {} && s.selects(labels)) &&
  (policy == 'enabled' || config.get('alwaysInjectSelector', []).exists(s, s != {} && s.selects(labels))))}

unknown: >-
  ${templates != ['sidecar'] && !gateway ? 'the pod gets the injection template ' + few(templates) + ', which the profile istio does not know' :
  templates[0] in values.?sidecarInjectorWebhook.?templates.orValue({}) ? 'the cluster has an injection template ' + templates[0] + ' of its own' :
  'sidecar.istio.io/userVolume' in notes ? 'the profile istio does not know the annotation sidecar.istio.io/userVolume' : ''}

doubt: >-
  ${external ? "Istio's injector and its settings are outside the cluster" :
  !seen && !handWritten ? "Istio's settings, ConfigMap " + ns + '/' + settingsName + ', are not seen' :
  istiod == null && !handWritten && object.spec.restartPolicy != 'Always' ? 'Deployment ' + ns + '/istiod' + suffix + ', which says whether sidecars are native, is not seen' :
  !tag.atLeast('1.20') || tag.matches('^[0-9]') && tag.atLeast('1.33') ? 'the profile istio is for 1.20 to 1.32, and this is ' + tag : ''}

source: injector
changes:
  metadata:
    labels:
      security.istio.io/tlsMode: "${gateway ? null : labels.get('security.istio.io/tlsMode', 'istio')}"
    annotations:
      sidecar.istio.io/status: ${toJSON({'containers':added.map(c, c.name)})}
  spec:
    securityContext: >-
      ${!gateway ? null : values.?gateways.?securityContext.orValue({}) != {} ? values.gateways.securityContext :
      {'sysctls': [{'name': 'net.ipv4.ip_unprivileged_port_start', 'value': '0'}]}}
    initContainers: "${asInit ? added + ownInit : cni ? setUps + ownInit : ownInit + setUps}"
    containers: "${asInit ? own : own + sidecars}"
    volumes: ${object.spec.get('volumes', []).filter(v, !(v.name in mounts)) + volumes}

sidecar:
  container: istio-proxy
  helpers: [istio-init, istio-validation]
  refused: >-
    ${cni ? "Set what it lacks in the pod's own securityContext, or override it with a container of that name whose image is `auto`." :
    "istio-init needs root, NET_ADMIN and NET_RAW: install Istio's CNI agent and set pilot.cni.enabled, or keep the pod out of the mesh with the label sidecar.istio.io/inject=false."}
  resources: The annotations sidecar.istio.io/proxyCPU, proxyMemory, proxyCPULimit and proxyMemoryLimit set its resources; one of them drops all four defaults.
  stopped: ${toJSON(containers).matches('quitquitquit|pilot-agent|scuttle|ISTIO_QUIT_API|ENVOY_ADMIN_API')}
  finish: >-
    ${mayBeNative ? {'annotations': {'sidecar.istio.io/nativeSidecar': 'true'}} :
    {'sidecar.istio.io/inject' in labels ? 'labels' : 'annotations': {'sidecar.istio.io/inject': 'false'}}}
  cost: "${mayBeNative ? '' : 'Without a sidecar it cannot reach services that demand mutual TLS.'}"
