# The benchmark's own policies: three in CEL and three in Rego. Two put the pod's name in their message.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: shareshost}
spec:
  crd:
    spec:
      names: {kind: SharesHost}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: K8sNativeValidation
          source:
            validations:
              - expression: "![object.spec.?hostPID, object.spec.?hostIPC, object.spec.?hostNetwork].exists(shared, shared.orValue(false))"
                messageExpression: object.metadata.name + " shares a namespace with its node"
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: SharesHost
metadata: {name: shares-nothing-with-the-host}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: gainsprivileges}
spec:
  crd:
    spec:
      names: {kind: GainsPrivileges}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: K8sNativeValidation
          source:
            variables:
              - name: all
                expression: object.spec.containers + object.spec.?initContainers.orValue([])
              - name: escalating
                expression: variables.all.filter(c, c.?securityContext.?allowPrivilegeEscalation.orValue(true)).map(c, c.name)
              - name: privileged
                expression: variables.all.filter(c, c.?securityContext.?privileged.orValue(false)).map(c, c.name)
            validations:
              - expression: size(variables.escalating) == 0
                messageExpression: '"may gain privileges: " + variables.escalating.join(", ")'
              - expression: size(variables.privileged) == 0
                messageExpression: '"privileged: " + variables.privileged.join(", ")'
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: GainsPrivileges
metadata: {name: gains-no-privileges}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: imagesource}
spec:
  crd:
    spec:
      names: {kind: ImageSource}
      validation:
        openAPIV3Schema: {type: object, properties: {prefixes: {type: array, items: {type: string}}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: K8sNativeValidation
          source:
            validations:
              - expression: object.spec.containers.all(c, variables.params.prefixes.exists(prefix, c.image.startsWith(prefix)))
                message: an image is from another registry
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: ImageSource
metadata: {name: own-registry}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
  parameters: {prefixes: [registry.example/]}
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: userrange}
spec:
  crd:
    spec:
      names: {kind: UserRange}
      validation:
        openAPIV3Schema: {type: object, properties: {lowest: {type: integer}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: Rego
          source:
            version: v1
            libs:
              - |
                package lib.pod
                containers contains c if some c in input.review.object.spec.containers
                containers contains c if some c in input.review.object.spec.initContainers
                setting(c, name) := c.securityContext[name] if { true } else := input.review.object.spec.securityContext[name]
            rego: |
              package userrange
              import data.lib.pod
              violation contains {"msg": sprintf("%v names no user", [c.name])} if {
                some c in pod.containers
                not pod.setting(c, "runAsUser")
              }
              violation contains {"msg": sprintf("%v runs as user %v", [c.name, user])} if {
                some c in pod.containers
                user := pod.setting(c, "runAsUser")
                user < input.parameters.lowest
              }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: UserRange
metadata: {name: unprivileged-users}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
  parameters: {lowest: 100}
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: dropscapabilities}
spec:
  crd:
    spec:
      names: {kind: DropsCapabilities}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: Rego
          source:
            rego: |
              package dropscapabilities
              violation[{"msg": msg}] {
                c := input.review.object.spec.containers[_]
                dropped := {upper(name) | name := c.securityContext.capabilities.drop[_]}
                not dropped.ALL
                msg := sprintf("%v of %v keeps its capabilities", [c.name, input.review.object.metadata.name])
              }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: DropsCapabilities
metadata: {name: drops-all-capabilities}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: haslabels}
spec:
  crd:
    spec:
      names: {kind: HasLabels}
      validation:
        openAPIV3Schema: {type: object, properties: {labels: {type: array, items: {type: string}}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: Rego
          source:
            rego: |
              package haslabels
              violation[{"msg": msg}] {
                label := input.parameters.labels[_]
                not input.review.object.metadata.labels[label]
                msg := sprintf("the label %v is missing", [label])
              }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: HasLabels
metadata: {name: names-its-team}
spec:
  match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}
  parameters: {labels: [team, app.kubernetes.io/name]}
