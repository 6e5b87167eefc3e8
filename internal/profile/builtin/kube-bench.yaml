apiVersion: profile.willrun/v1
kind: Operator
name: kube-bench
summary: Which nodes and roles a Job examines, and which it does not.
sources:
  jobs: aquasecurity/kube-bench v0.6.12 and v0.15.6, job.yaml, job-master.yaml and job-node.yaml
  functest: opnfv/functest-kubernetes at 853359fb (stable/v1.23), functest_kubernetes/security and functest_kubernetes/k8stest.py
reads: {flags: [master, node]}
detect:
  kinds: [Job, CronJob, Pod]
  image: kube-bench

variables:
  words: ${container.get('command', []) + container.get('args', [])}
  # With no target it runs the checks of whatever it finds running on its node.
  targets: ${flags.get('targets', flags.get('s', words.filter(w, w in ['master', 'node']).join(','))).split(',').filter(t, t != '')}
  controlTargets: ${targets.filter(t, t in ['master', 'controlplane', 'etcd'])}
  control: >-
    ${nodes.filter(n, ['control-plane', 'master', 'controlplane'].exists(role, 'node-role.kubernetes.io/' + role in n.metadata.get('labels', {})))
    .map(n, n.metadata.name)}
  candidates: ${reachable.map(n, n.metadata.name)}
  isCandidate: ${set(candidates)}
  never: ${nodes.map(n, n.metadata.name).filter(name, !(name in isCandidate))}
  template: ${operator.spec.?jobTemplate.?spec.orValue(operator.spec)}
  # `willrun cis plan` makes a Job for each node, with the targets of its role.
  planned: ${operator.metadata.get('labels', {}).get('app.kubernetes.io/managed-by', '') == 'willrun'}
  count: ${template.get('completions', template.get('parallelism', 1))}

checks:
  - name: one-node
    source: jobs
    code: addon-coverage
    when: ${!planned && candidates != [] && size(nodes) > count}
    severity: info
    nodes: ${never}
    message: >-
      it runs ${targets == [] ? 'the checks that fit its node' : 'the ' + few(targets) + ' checks'} on
      ${size(candidates) <= count ? '' : count == 1 ? 'just one of ' : 'at most ' + string(count) + ' of '}${few(candidates)}${never == [] ? '' :
      ', and never examines ' + few(never)}${control != [] && (targets != [] && controlTargets == [] || control.all(name, !(name in isCandidate))) ?
      '; the control plane is not examined' : targets != [] && !('node' in targets) ? '; no kubelet is examined' : ''}
    advice: Run one Job for each node whose result matters; `willrun cis plan` makes them.
  - name: control-checks-on-a-worker
    source: jobs
    code: addon-coverage
    when: ${!planned && controlTargets != [] && control != [] && candidates.exists(name, !(name in control))}
    severity: warning
    nodes: ${candidates.filter(name, !(name in control))}
    message: it runs the ${few(controlTargets)} checks, but may land on ${few(candidates.filter(name, !(name in control)))}, where there is no control plane
    advice: Require the label node-role.kubernetes.io/control-plane.
  # functest brings its own copies of the Jobs, which it starts in a namespace of this name with this image.
  - name: non-blocking-taints
    source: functest
    when: >-
      ${!planned && (ns.startsWith('kube-bench-') || version == '0.3.1' || 'NON_BLOCKING_TAINTS' in env) &&
      (candidates == [] || controlTargets == [] && never != []) && nodes.exists(n, has(n.spec.taints))}
    severity: "${candidates == [] ? 'warning' : 'info'}"
    message: >-
      if functest starts this Job, NON_BLOCKING_TAINTS never reaches it: that variable is only for the Kubernetes e2e suite, and adds no toleration
    advice: Add the toleration to the Job's template in functest_kubernetes/security; no setting of functest does.
