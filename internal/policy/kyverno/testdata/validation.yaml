{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {rules: strict}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: trial, labels: {rules: strict}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: unwatched, labels: {rules: strict, watched: "no"}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: cel, labels: {tier: gold}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kyverno, namespace: kyverno}
data:
  resourceFilters: "[Event,*,*] [Pod,strict,filtered-*]"
  webhooks: '{"namespaceSelector": {"matchExpressions": [{"key": "watched", "operator": "DoesNotExist"}]}}'
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kyverno-admission-controller, namespace: kyverno}
spec:
  template:
    spec: {containers: [{name: kyverno, args: [--enablePolicyException=true, --exceptionNamespace=kyverno]}]}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: host-pid, annotations: {policies.kyverno.io/scored: "false"}}
spec:
  rules:
    - name: none
      match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {rules: strict}}}}]}
      preconditions: {all: [{key: "{{ request.operation }}", operator: NotEquals, value: DELETE}]}
      validate:
        failureAction: Enforce
        failureActionOverrides: [{action: Audit, namespaces: ["tri*"]}]
        message: no hostPID
        pattern: {spec: {=(hostPID): "false"}}
---
apiVersion: kyverno.io/v2
kind: PolicyException
metadata: {name: excepted, namespace: kyverno}
spec:
  exceptions: [{policyName: host-pid, ruleNames: [none]}]
  match: {any: [{resources: {kinds: [Pod], names: [excepted]}}]}
---
apiVersion: kyverno.io/v2
kind: PolicyException
metadata: {name: misplaced, namespace: strict}
spec:
  exceptions: [{policyName: host-pid, ruleNames: [none]}]
  match: {any: [{resources: {kinds: [Pod], names: [misplaced]}}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: classes, namespace: listed}, data: {allowed: '["low", "middle"]'}}
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: {name: classes, namespace: listed}
spec:
  validationFailureAction: enforce
  rules:
    - name: listed
      match: {any: [{resources: {kinds: [Pod]}}]}
      context: [{name: classes, configMap: {name: classes, namespace: listed}}]
      validate:
        message: not listed
        deny: {conditions: {all: [{key: "{{ request.object.spec.priorityClassName }}", operator: AnyNotIn, value: "{{ classes.data.allowed }}"}]}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: calls}
spec:
  validationFailureAction: Enforce
  rules:
    - name: counts
      match: {any: [{resources: {kinds: [Pod], namespaces: [calls]}}]}
      preconditions: {all: [{key: "{{ request.object.spec.hostname || '' }}", operator: Equals, value: counted}]}
      context: [{name: podCount, apiCall: {urlPath: /api/v1/pods, jmesPath: "items | length(@)"}}]
      validate: {deny: {conditions: {all: [{key: "{{ podCount }}", operator: GreaterThan, value: 10}]}}}
    - name: plain
      match: {any: [{resources: {kinds: [Pod], namespaces: [calls]}}]}
      validate: {pattern: {spec: {=(hostIPC): "false"}}}
    - name: signed
      match: {any: [{resources: {kinds: [Pod]}}]}
      verifyImages: [{imageReferences: ["signed.example/*"]}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: users}
spec:
  background: false
  rules:
    - name: jobs
      match: {any: [{resources: {kinds: [Pod], namespaces: [users]}}]}
      exclude: {any: [{clusterRoles: ["system:controller:job-controller"]}]}
      validate: {failureAction: Enforce, message: only Jobs, deny: {}}
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: {name: newer, namespace: broken}
spec:
  rules:
    - name: future
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {failureAction: Enforce, fieldOfALaterRelease: true, deny: {}}
---
apiVersion: policies.kyverno.io/v1
kind: NamespacedValidatingPolicy
metadata: {name: typo, namespace: broken-cel}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]}
  validations: [{expression: "objekt.spec.hostPID"}]
---
apiVersion: policies.kyverno.io/v1beta1
kind: ValidatingPolicy
metadata: {name: host-network}
spec:
  validationActions: [Deny]
  matchConstraints:
    namespaceSelector: {matchExpressions: [{key: tier, operator: Exists}]}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]
  validations:
    - expression: "!object.spec.?hostNetwork.orValue(false)"
      messageExpression: "'not in tier ' + namespaceObject.metadata.labels.tier"
---
apiVersion: policies.kyverno.io/v1beta1
kind: PolicyException
metadata: {name: excepted, namespace: kyverno}
spec:
  policyRefs: [{kind: ValidatingPolicy, name: host-network}]
  matchConditions: [{name: one, expression: "object.metadata.name == 'excepted'"}]
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: asks}
spec:
  validationActions: [Audit]
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services]}]}
  validations: [{expression: "http.Get(object.metadata.name).allowed"}]
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: accounts}
spec:
  webhookConfiguration: {matchConditions: [{name: held, expression: "object.metadata.name != 'free'"}]}
  rules:
    - name: none
      match: {any: [{resources: {kinds: [ServiceAccount]}}]}
      validate: {failureAction: Enforce, message: no accounts, deny: {}}
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: passwords}
spec:
  rules:
    - name: long
      match: {any: [{resources: {kinds: [Secret]}}]}
      validate:
        failureAction: Enforce
        message: "weak: {{ base64_decode(request.object.data.password) }}"
        deny: {conditions: {all: [{key: "{{ length(request.object.data.password) }}", operator: LessThan, value: 16}]}}
