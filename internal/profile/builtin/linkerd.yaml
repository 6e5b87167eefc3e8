apiVersion: profile.willrun/v1
kind: Injector
name: linkerd
title: Linkerd
summary: Which pods get linkerd-proxy, with its init container, security contexts and resources.
sources:
  injector: >-
    linkerd/linkerd2, tag stable-2.14.10 and commit b24cd40 (August 2026).
    Which pods: Injectable and disabledByAnnotation in pkg/inject/report.go, and HasExistingSidecars in pkg/healthcheck/sidecar.go.
    Annotations and inherited capabilities: ApplyAnnotationOverrides, injectPodSpec and injectProxyInit in pkg/inject/inject.go.
    The containers and their order: charts/patch/templates/patch.json, _proxy.tpl, _proxy-init.tpl and _network-validator.tpl in
    charts/partials/templates, and charts/linkerd-control-plane/values.yaml.
reads:
  annotations: [config.linkerd.io/proxy-*-request, config.linkerd.io/proxy-*-limit, config.*linkerd.io/proxy-enable-native-sidecar]
  excerpts:
    linkerd-config/values:
      - cniEnabled
      - linkerdVersion
      - identity.serviceAccountTokenProjection
      - networkValidator.enableSecurityContext
      - networkValidator.securityContext
      - proxy.await
      - proxy.capabilities
      - proxy.gid
      - proxy.image
      - proxy.nativeSidecar
      - proxy.resources
      - proxy.securityContext
      - proxy.uid
      - proxyInit.closeWaitTimeoutSecs
      - proxyInit.image
      - proxyInit.privileged
      - proxyInit.resources
      - proxyInit.runAsGroup
      - proxyInit.runAsRoot
      - proxyInit.runAsUser
webhooks: [linkerd-proxy-injector.linkerd.io]

withoutWebhook: >-
  ${('linkerd.io/inject' in homeNotes && !input.has(home) || notes.get('linkerd.io/inject', 'disabled') != 'disabled' && seen) &&
  home.metadata.name != 'kube-system' && home.metadata.get('labels', {}).get('config.linkerd.io/admission-webhooks', '') != 'disabled'}

variables:
  homeNotes: ${home.metadata.get('annotations', {})}
  podNotes: ${object.metadata.get('annotations', {})}
  # A pod inherits its namespace's settings.
  notes: ${merge(homeNotes, podNotes)}
  ns: ${service.get('ns', 'linkerd')}
  seen: ${cluster.find('ConfigMap', ns, 'linkerd-config') != null}
  values: ${cluster.document(ns, 'linkerd-config', 'values')}
  proxyValues: ${values.get('proxy', {})}
  initValues: ${values.get('proxyInit', {})}
  cni: ${values.get('cniEnabled', false)}
  projectsToken: ${values.get('identity', {}).get('serviceAccountTokenProjection', true)}
  nativeNotes: ${['', 'beta.', 'alpha.'].map(stage, 'config.' + stage + 'linkerd.io/proxy-enable-native-sidecar').filter(key, key in notes)}
  # A release that has no such value has no native sidecars either.
  knowsNative: ${'nativeSidecar' in proxyValues || !seen}
  native: "${knowsNative && nativeNotes != [] ? notes[nativeNotes[0]].lowerAscii() in ['true', 't', '1'] : proxyValues.get('nativeSidecar', false)}"
  mayBeNative: ${knowsNative && oldestKubelet.atLeast('1.29')}

  image: >-
    ${notes.get('config.linkerd.io/proxy-image', proxyValues.?image.?name.orValue('cr.l5d.io/linkerd/proxy'))}:${
    [notes.get('config.linkerd.io/proxy-version', ''), proxyValues.?image.?version.orValue(''), values.get('linkerdVersion', 'latest')].filter(v, v != '')[0]}
  # Both sets of values are by resource and then by side. An annotation that is no quantity is ignored.
  annotated: >-
    ${set(['cpu', 'memory', 'ephemeral-storage']).transformMap(r, _, set(['request', 'limit']).transformMap(side, _,
    notes.get('config.linkerd.io/proxy-' + r + '-' + side, '').matches('^[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][0-9]+)?$'),
    notes['config.linkerd.io/proxy-' + r + '-' + side]))}
  proxyAmounts: ${merge(proxyValues.get('resources', {}), annotated)}
  # Until June 2024 the init container had resources of its own.
  resources: >-
    ${[proxyAmounts, 'resources' in initValues ? initValues.resources : proxyAmounts].map(amounts,
    {'requests': 'request', 'limits': 'limit'}.transformMap(_, side,
    amounts.transformMap(_, amount, string(amount.get(side, '')) != '', string(amount[side]))))}
  # Both containers take the capabilities of the pod's first.
  capabilities: ${object.spec.containers[0].?securityContext.?capabilities.orValue(proxyValues.get('capabilities', {}))}
  privileged: ${initValues.get('privileged', false) || initValues.get('closeWaitTimeoutSecs', 0) != 0 || 'config.linkerd.io/close-wait-timeout' in podNotes}
  root: ${initValues.get('runAsRoot', false)}
  group: ${int(notes.get('config.linkerd.io/proxy-gid', proxyValues.get('gid', -1)))}

  init:
    name: linkerd-init
    image: "${'image' in initValues ? initValues.image.name + ':' + initValues.image.version : image}"
    resources: ${resources[1]}
    volumeMounts: [{name: linkerd-proxy-init-xtables-lock, mountPath: /run}]
    securityContext:
      allowPrivilegeEscalation: ${privileged}
      privileged: ${privileged}
      capabilities:
        add: ${['NET_ADMIN', 'NET_RAW'] + capabilities.get('add', [])}
        drop: ${capabilities.get('drop', []).filter(c, !(c in ['NET_ADMIN', 'NET_RAW']))}
      readOnlyRootFilesystem: true
      runAsNonRoot: ${!root}
      runAsUser: "${root ? 0 : initValues.get('runAsUser', 0) == 0 ? 65534 : initValues.runAsUser}"
      runAsGroup: "${root ? 0 : initValues.?runAsGroup}"
      seccompProfile: {type: RuntimeDefault}
  validatorContext:
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    readOnlyRootFilesystem: true
    runAsNonRoot: true
    runAsUser: 65534
    seccompProfile: {type: RuntimeDefault}
  validator:
    name: linkerd-network-validator
    image: ${image}
    resources: ${resources[1]}
    securityContext: >-
      ${cel.bind(v, values.get('networkValidator', {}), !v.get('enableSecurityContext', true) ? null :
      v.get('securityContext', {}) != {} ? v.securityContext : validatorContext)}
  proxyContext:
    allowPrivilegeEscalation: false
    capabilities: "${capabilities != {} ? capabilities : null}"
    readOnlyRootFilesystem: true
    runAsNonRoot: true
    runAsUser: ${int(notes.get('config.linkerd.io/proxy-uid', proxyValues.get('uid', 2102)))}
    runAsGroup: "${group >= 0 ? group : null}"
    seccompProfile: {type: RuntimeDefault}
  proxy:
    name: linkerd-proxy
    image: ${image}
    restartPolicy: "${native ? 'Always' : null}"
    ports: [{name: linkerd-proxy, containerPort: 4143}, {name: linkerd-admin, containerPort: 4191}]
    livenessProbe: {httpGet: {path: /live, port: 4191}}
    readinessProbe: {httpGet: {path: /ready, port: 4191}}
    resources: ${resources[0]}
    volumeMounts: [{name: linkerd-identity-end-entity, mountPath: /var/run/linkerd/identity/end-entity}]
    securityContext: "${proxyValues.get('securityContext', {}) != {} ? proxyValues.securityContext : proxyContext}"
  setUp: "${cni ? validator : init}"
  ownInit: ${object.spec.get('initContainers', [])}
  first: "${notes.get('config.linkerd.io/proxy-await', proxyValues.get('await', true) ? 'enabled' : 'disabled') != 'disabled'}"
  token: {name: linkerd-identity-token, projected: {sources: [{serviceAccountToken: {path: linkerd-identity-token, audience: identity.l5d.io, expirationSeconds: 86400}}]}}
  volumes:
    - {name: linkerd-identity-end-entity, emptyDir: {medium: Memory}}
    - "${cni ? null : {'name': 'linkerd-proxy-init-xtables-lock', 'emptyDir': {}}}"
    - "${projectsToken ? token : null}"

when: >-
  ${cel.bind(said, [homeNotes, podNotes].map(n, n.get('linkerd.io/inject', '')),
  said.all(s, s in ['', 'enabled', 'ingress', 'disabled']) && (said[1] != '' ? said[1] : said[0]) in ['enabled', 'ingress']) &&
  !object.spec.get('hostNetwork', false) &&
  !containers.exists(c, c.name in ['linkerd-proxy', 'linkerd-init', 'istio-proxy', 'istio-init'] || c.get('image', '').startsWith('cr.l5d.io/linkerd/proxy:')) &&
  (projectsToken || containers.exists(c, c.get('volumeMounts', []).exists(m, m.mountPath == '/var/run/secrets/kubernetes.io/serviceaccount')))}

unknown: >-
  ${notes.get('config.linkerd.io/enable-debug-sidecar', 'false') != 'false' ? "the profile linkerd does not know Linkerd's debug sidecar" : ''}

doubt: >-
  ${!seen && !handWritten ? "Linkerd's settings, ConfigMap " + ns + '/linkerd-config, are not seen' :
  values.get('linkerdVersion', '').matches('^stable-2\\.([0-9]|1[0-3])\\.') ? 'the profile linkerd is for 2.14 and later, and this is ' + values.linkerdVersion : ''}

source: injector
changes:
  metadata:
    labels:
      linkerd.io/control-plane-ns: ${ns}
      linkerd.io/workload-ns: ${home.metadata.name}
  spec:
    initContainers: "${native ? [setUp, proxy] + ownInit : ownInit + [setUp]}"
    containers: "${native ? object.spec.containers : first ? [proxy] + object.spec.containers : object.spec.containers + [proxy]}"
    volumes: ${object.spec.get('volumes', []) + volumes}

sidecar:
  container: linkerd-proxy
  helpers: [linkerd-init, linkerd-network-validator]
  refused: >-
    ${cni ? "linkerd-proxy takes its capabilities from the pod's first container, and the rest from Linkerd's values and the annotations config.linkerd.io/proxy-*." :
    "linkerd-init needs NET_ADMIN and NET_RAW: install Linkerd's CNI plugin and set cniEnabled, or keep the pod out of the mesh with the annotation linkerd.io/inject=disabled."}
  resources: The annotations config.linkerd.io/proxy-cpu-request, proxy-cpu-limit, proxy-memory-request and proxy-memory-limit, on the pod or its namespace, set its resources.
  stopped: ${toJSON(containers).matches('4191/shutdown|linkerd-await.*(--shutdown|-S)')}
  finish:
    annotations: >-
      ${mayBeNative ? {(nativeNotes + ['config.alpha.linkerd.io/proxy-enable-native-sidecar'])[0]: 'true'} : {'linkerd.io/inject': 'disabled'}}
  cost: "${mayBeNative ? '' : 'Without a proxy it cannot reach services whose policy demands a meshed client.'}"
