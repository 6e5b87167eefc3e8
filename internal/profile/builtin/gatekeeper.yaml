apiVersion: profile.willrun/v1
kind: Operator
name: gatekeeper
summary: The audit's memory limit, a count on every constraint, and what its webhook refuses of namespaces and its own Config.
sources:
  chart: open-policy-agent/gatekeeper v3.12.0 and v3.23.0, charts/gatekeeper/values.yaml and templates/gatekeeper-audit-deployment.yaml
  audit: open-policy-agent/gatekeeper v3.12.0 and v3.23.1, pkg/audit/manager.go
  calibration: >-
    Peaks of the real Gatekeeper v3.23.1, as docs/reference/profiles.md lists them. TestAuditEstimateHoldsTheRealPeak repeats the runs.
  webhook: open-policy-agent/gatekeeper v3.23.1, pkg/webhook/namespacelabel.go and policy.go, and pkg/controller/config/config_controller.go
detect:
  kinds: [Deployment]
  image: gatekeeper
  # Without any --operation it does them all.
  when: ${'audit' in flags.get('operation', 'audit').split(',') && ('operation' in flags || flags.exists(name, name.startsWith('audit-')))}
components:
  webhook:
    kinds: [Deployment]
    image: gatekeeper
    when: ${'webhook' in flags.get('operation', '').split(',')}
versions: ">=3.12 <3.24"
usesPages: true

variables:
  limit: ${container.?resources.?limits.?memory.orValue('')}
  request: ${container.?resources.?requests.?memory.orValue(limit)}
  interval: ${int(flags.get('audit-interval', '60'))}
  constraints: ${cluster.list('*.constraints.gatekeeper.sh', '')}
  # totalViolations is written even when it is 0, but only when a whole run ends.
  uncounted: ${constraints.filter(c, !c.?status.?totalViolations.hasValue()).map(c, c.metadata.name)}
  kills: >-
    ${pods.map(p, p.?status.?containerStatuses.orValue([])).flatten().filter(s, s.name == container.name)
    .map(s, [s.?state.?terminated.orValue({}), s.?lastState.?terminated.orValue({})]).flatten().filter(t, t.get('reason', '') == 'OOMKilled')}
  # A kill after which no run has ended.
  dying: >-
    ${interval > 0 && kills.exists(kill, !constraints.exists(c, c.?status.?auditTimestamp.hasValue() && kill.?finishedAt.hasValue() &&
    timestamp(c.status.auditTimestamp) > timestamp(kill.finishedAt)))}
  ceiling: >-
    ${limit == '' ? 'by its node, since it has no memory limit' : 'at its memory limit of ' + limit +
    (request != limit ? '; the limit is the ceiling, not the request of ' + request : '')}
  cures: >-
    Raise audit.resources.limits.memory. Or lower the peak, which follows the largest page that the audit lists, of any kind:
    auditMatchKindOnly=true skips the kinds that no constraint names, and auditChunkSize=50 makes the pages small.
  pages: ${cluster.pages(int(flags.get('audit-chunk-size', '500')))}
  # --audit-match-kind-only has no effect once a constraint names no kind, or *.
  matched: ${constraints.map(c, c.?spec.?match.?kinds.orValue([]).map(k, k.get('kinds', [])))}
  listsAll: ${flags.get('audit-match-kind-only', 'false') != 'true' || matched.exists(lists, lists == [] || lists.exists(kinds, kinds == [] || '*' in kinds))}
  # A page is held as bytes, several times over, and then as maps. The garbage collector lets the heap grow to twice that.
  estimates: >-
    ${pages.kinds.filter(p, listsAll || p.kind in matched.flatten(2)).map(p,
    merge(p, {'low': (p.bytes * 3 + p.values * 50) / 1048576, 'high': (p.bytes * 7 + p.values * 400) / 1048576}))}
  largest: "${estimates.filter(e, estimates.all(other, other.high < e.high || other.high == e.high && other.bytes <= e.bytes)) + [{'low': 0, 'high': 0}]}"
  low: ${20 + largest[0].low}
  high: ${190 + 2 * size(cluster.list('ConstraintTemplate.templates.gatekeeper.sh', '')) + largest[0].high}
  tooLittle: ${limit != '' && high * 1048576 > amount(limit)}
  # The limits at which the pods were killed, and the highest of them.
  fatal: >-
    ${pods.map(p, p.spec.containers.filter(c, c.name == container.name && c.?resources.?limits.?memory.hasValue() &&
    p.?status.?containerStatuses.orValue([]).exists(s, s.name == c.name &&
    'OOMKilled' in [s.?state.?terminated.?reason.orValue(''), s.?lastState.?terminated.?reason.orValue('')])))
    .flatten().map(c, c.resources.limits.memory)}
  killedAt: ${fatal.filter(a, fatal.all(b, amount(b) <= amount(a)))[0]}
  # Gatekeeper publishes no formula for the memory that it needs.
  raised: ${scale(killedAt, 4)}
  # An audit decodes one chunk of objects at a time, and 0 means no chunks at all.
  largeChunks: ${cel.bind(chunk, int(flags.get('audit-chunk-size', '0')), chunk <= 0 || chunk > 100)}

checks:
  - name: request-is-no-ceiling
    source: chart
    only: check
    code: memory-ceiling
    when: ${input.gives('audit.resources.requests.memory') && !input.gives('audit.resources.limits.memory') && limit != ''}
    severity: warning
    value: audit.resources.requests.memory
    message: >-
      the values set the audit's memory request, ${request}, and leave the chart's audit.resources.limits.memory, ${limit}; the limit is
      the ceiling, and an audit that is killed there writes no result
    advice: Set audit.resources.limits.memory as well. With --measure-pages, willrun estimates what the audit needs on this cluster.
  - name: audit-killed
    source: audit
    only: why
    code: memory-ceiling
    stopsOutcome: true
    when: ${dying}
    severity: "${uncounted != [] ? 'error' : 'warning'}"
    value: audit.resources.limits.memory
    message: >-
      the audit was OOMKilled ${ceiling}. No run has ended since, though the pod may be Ready again${uncounted != [] ? '' :
      ', so any count on a constraint is old'}
    advice: ${cures} `willrun audit` gives the report now.
  - name: estimated-peak
    source: calibration
    code: memory-ceiling
    when: ${pages != null && interval > 0 && flags.get('audit-from-cache', 'false') != 'true'}
    severity: "${tooLittle ? 'warning' : 'info'}"
    value: audit.resources.limits.memory
    message: >-
      the audit's peak is estimated at ${low} to ${high} MiB, ${limit == '' ? 'and it has no limit' : !tooLittle ? 'within its limit of ' + limit :
      (low * 1048576 > amount(limit) ? 'above' : 'which may pass') + ' its limit of ' + limit}${!has(largest[0].kind) ? '' :
      '; its largest page is of the kind ' + largest[0].kind + ', ' + string(largest[0].objects) + ' objects in ' + string(largest[0].bytes / 1024) + ' KiB'}${pages.unread == [] ? '' :
      '; it may be more, since ' + few(pages.unread) + ' could not be listed'}
    advice: "${tooLittle ? cures : 'Nothing.'}"
  - name: audit-off
    source: chart
    only: why
    when: ${interval == 0 && uncounted != []}
    severity: info
    value: auditInterval
    message: --audit-interval is 0, so no constraint gets a count
    advice: Set auditInterval, or run `willrun audit`.

remedies:
  - source: audit
    when: ${limit != '' && fatal.exists(at, amount(limit) <= amount(at))}
    answers: [oom-killed]
    summary: >-
      raise the audit's memory limit to ${raised}, since it was killed at ${killedAt}${largeChunks ?
      ', and have it list 100 objects at a time' : ''}
    cost: No check can tell how much an audit needs, so watch the first one. Smaller chunks mean more requests to the API server.
    container:
      resources: {requests: {memory: "${request}"}, limits: {memory: "${raised}"}}
    flags: "${largeChunks ? {'audit-chunk-size': '100'} : {}}"

outcome:
  source: audit
  description: a count of violations on every constraint
  when: ${interval > 0}
  unknown: "${cluster.complete('ConstraintTemplate.templates.gatekeeper.sh', '') ? '' : 'the constraints could not be read, or the snapshot may have left them out'}"
  forEach: ${constraints}
  done: ${item.?status.?totalViolations.hasValue()}
  missing: constraints have no totalViolations, which means never audited and not clean
  advice: The first audit starts ${interval} seconds after the pod, and writes when it ends. `willrun audit` gives the report now.

rules:
  - name: namespace-not-exempt
    component: webhook
    for: Namespace
    when:
      metadata.labels[admission.gatekeeper.sh/ignore]: set
      flag exempt-namespace: {none: <metadata.name>}
      ValidatingWebhookConfiguration.admissionregistration.k8s.io webhooks.name: check-ignore-label.gatekeeper.sh
    unless: {flag exempt-namespace-*fix: set}
    message: >-
      only a namespace that Gatekeeper's flags exempt may have the label admission.gatekeeper.sh/ignore, so its webhook refuses this one
    advice: Add <metadata.name> to controllerManager.exemptNamespaces in Gatekeeper's chart first.
    source: webhook
  - name: config-name
    component: [main, webhook]
    for: Config.config.gatekeeper.sh
    when: {metadata.name: {not: config}}
    message: Gatekeeper reads only the Config that is named config, and its webhook refuses any other
    advice: Name it config.
    source: webhook
  - name: config-elsewhere
    component: [main, webhook]
    for: Config.config.gatekeeper.sh
    when: {metadata.name: config}
    cel: ${object.metadata['namespace'] != ns}
    message: Gatekeeper reads only the Config in its own namespace, ${ns}, so it ignores this one
    advice: Move it to Gatekeeper's namespace.
    source: webhook
