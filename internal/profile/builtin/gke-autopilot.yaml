apiVersion: profile.willrun/v1
kind: Platform
name: gke-autopilot
title: GKE Autopilot
summary: No host namespaces, no privilege, host paths only to read /var/log, and nothing in kube-system.
sources:
  warden: >-
    https://cloud.google.com/kubernetes-engine/docs/concepts/autopilot-security, and GKE Warden's refusals as quoted in
    SumoLogic/sumologic-kubernetes-collection issue 3437 and kubeshark/kubeshark issue 1425
  managed: cert-manager/cert-manager issue 5061, and Warden's refusal managed-namespaces-limitation
  defaults: >-
    https://cloud.google.com/kubernetes-engine/docs/concepts/autopilot-resource-requests, and the annotation
    autopilot.gke.io/resource-adjustment of published pods
detect:
  - name: ^gk3-
    kubeletVersion: -gke\.\d+
implies: [gke]
addsNodes: Autopilot adds a node for it, as it does for most pods
variables:
  # Google lets some partners' workloads through, by lists that willrun cannot see.
  severity: "${'cloud.google.com/matching-allowlist' in object.metadata.get('labels', {}) ? 'warning' : 'error'}"
  allowedCapabilities: [AUDIT_WRITE, CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, MKNOD, NET_BIND_SERVICE, NET_RAW, SETFCAP, SETGID, SETPCAP, SETUID, SYS_CHROOT, SYS_PTRACE]
  isDaemon: ${object.metadata.get('ownerReferences', []).exists(owner, owner.kind == 'DaemonSet')}
  requests: "${isDaemon ? {'cpu': '50m', 'memory': '100Mi'} : {'cpu': '500m', 'memory': '2Gi'}}"
  # Until pods could burst, each limit was set to its request.
  bursts: ${oldestKubelet.atLeast('1.30')}
  sized: >-
    ${object.spec.containers.map(c, cel.bind(asked, merge(requests, c.get('resources', {}).get('requests', {})),
    merge(c, {'resources': bursts ? {'requests': asked} : {'requests': asked, 'limits': asked}})))}
  first: "${sized.size() > 0 ? sized[0].resources.requests : requests}"
  # An init container gets the room of the containers, so it adds nothing to what the pod asks for.
  sizedInit: >-
    ${object.spec.get('initContainers', []).map(c,
    cel.bind(asked, merge({'cpu': first.cpu, 'memory': first.memory}, c.get('resources', {}).get('requests', {})),
    merge(c, {'resources': bursts ? {'requests': asked} : {'requests': asked, 'limits': asked}})))}
defaults:
  source: defaults
  changes:
    spec:
      containers: ${sized}
      initContainers: ${sizedInit}
      securityContext:
        seccompProfile: "${object.spec.get('securityContext', {}).get('seccompProfile', {'type': 'RuntimeDefault'})}"
rules:
  - name: host-namespaces
    source: warden
    stage: admit
    forEach: [hostNetwork, hostPID, hostIPC]
    when: ${object.spec.get(item, false)}
    severity: ${severity}
    field: spec.${item}
    message: GKE Autopilot does not allow ${item}
    advice: Turn ${item} off, or leave this workload out on Autopilot.
  - name: privilege
    source: warden
    stage: admit
    each: containers
    when: {item securityContext.privileged: true}
    severity: ${severity}
    message: GKE Autopilot does not allow the privileged container <item name>
    advice: Run it without privilege, or leave this workload out on Autopilot.
  - name: capabilities
    source: warden
    stage: admit
    forEach: ${containers.map(c, c.?securityContext.?capabilities.?add.orValue([]).map(name, [c.name, name])).flatten()}
    when: ${!(item[1] in allowedCapabilities)}
    # A cluster can be made to allow this one.
    severity: "${item[1] == 'NET_ADMIN' ? 'warning' : severity}"
    field: spec.containers
    message: GKE Autopilot does not allow container ${item[0]} to add the capability ${item[1]}
    advice: Drop that capability.
  - name: host-paths
    source: warden
    stage: admit
    forEach: >-
      ${object.spec.get('volumes', []).transformList(i, v, has(v.hostPath),
      {'index': i, 'path': v.hostPath.path, 'mounts': containers.map(c, c.get('volumeMounts', [])).flatten().filter(m, m.name == v.name)})}
    when: ${item.mounts.exists(m, !item.path.under('/var/log') || !m.get('readOnly', false))}
    severity: ${severity}
    field: spec.volumes[${item.index}]
    message: "GKE Autopilot allows only read-only host paths under /var/log, and ${item.path} is ${item.path.under('/var/log') ? 'mounted for writing' : 'outside it'}"
    advice: Keep only host paths under /var/log, and mount them read-only.
  - name: managed-namespace
    source: managed
    stage: admit
    kinds: ["*"]
    when: {namespace: kube-system}
    unless: {field kind: [Role, RoleBinding]}
    message: GKE Autopilot lets nobody write in kube-system
    advice: Use another namespace.
  - name: role-in-managed-namespace
    source: managed
    stage: admit
    kinds: [Role.rbac.authorization.k8s.io]
    when: {namespace: kube-system, field rules.verbs: {matches: '^([*]|create|update|patch)$'}}
    severity: warning
    field: rules
    message: it grants writes in kube-system, which GKE Autopilot refuses all the same; a controller that takes its leader lock there runs and never leads
    advice: Move what it writes to another namespace; for cert-manager, set global.leaderElection.namespace.
