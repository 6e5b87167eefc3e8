# Policies for the tests. Between them they use both engines, both versions of Rego's syntax, libraries,
# parameter defaults, names, labels, the Namespace and the inventory.
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: registries}
spec:
  crd:
    spec:
      names: {kind: Registries}
      validation:
        openAPIV3Schema:
          type: object
          properties:
            prefix: {type: string, default: registry.example/}
  targets:
    - target: admission.k8s.gatekeeper.sh
      libs:
        - |
          package lib.pods
          containers[c] { c := input.review.object.spec.containers[_] }
          containers[c] { c := input.review.object.spec.initContainers[_] }
      rego: |
        package registries
        import data.lib.pods
        violation[{"msg": msg}] {
          c := pods.containers[_]
          not startswith(c.image, input.parameters.prefix)
          msg := sprintf("%v of %v pulls %v", [c.name, input.review.object.metadata.name, c.image])
        }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Registries
metadata: {name: own-registry}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
    excludedNamespaces: [vendor-*]
  parameters: {}
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Registries
metadata: {name: signed-in-production}
spec:
  enforcementAction: warn
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
    namespaceSelector: {matchLabels: {stage: production}}
    labelSelector: {matchExpressions: [{key: tier, operator: In, values: [web]}]}
  parameters: {prefix: registry.example/signed/}
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: nohostpaths}
spec:
  crd: {spec: {names: {kind: NoHostPaths}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: K8sNativeValidation
          source:
            generateVAP: false
            variables:
              - name: paths
                expression: variables.anyObject.spec.?volumes.orValue([]).filter(v, has(v.hostPath))
            validations:
              - expression: size(variables.paths) == 0
              - expression: "!has(object.spec.hostPID) || !object.spec.hostPID"
                messageExpression: '"shares processes: " + object.metadata.name'
        - engine: Rego
          source:
            version: v1
            rego: |
              package nohostpaths
              violation contains {"msg": sprintf("mounts %v", [volume.hostPath.path])} if {
                some volume in input.review.object.spec.volumes
              }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NoHostPaths
metadata: {name: no-host-paths}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: sameowner}
spec:
  crd: {spec: {names: {kind: SameOwner}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: Rego
          source:
            version: v1
            rego: |
              package sameowner
              violation contains {"msg": msg} if {
                owner := input.review.namespaceObject.metadata.labels.owner
                object.get(input.review.object, ["metadata", "labels", "owner"], "nobody") != owner
                msg := sprintf("must belong to %v", [owner])
              }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: SameOwner
metadata: {name: same-owner}
spec:
  enforcementAction: scoped
  scopedEnforcementActions:
    - {action: warn, enforcementPoints: [{name: validation.gatekeeper.sh}]}
    - {action: deny, enforcementPoints: [{name: audit.gatekeeper.sh}]}
  match: {scope: Namespaced, name: web*, source: Original, kinds: [{apiGroups: [""], kinds: [Pod]}]}
---
apiVersion: templates.gatekeeper.sh/v1beta1
kind: ConstraintTemplate
metadata: {name: uniquehost}
spec:
  crd: {spec: {names: {kind: UniqueHost}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package uniquehost
        violation[{"msg": msg}] {
          other := data.inventory.namespace[namespace][_].ConfigMap[name]
          other.data.host == input.review.object.data.host
          [namespace, name] != [input.review.namespace, input.review.name]
          msg := sprintf("%v/%v has that host", [namespace, name])
        }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: UniqueHost
metadata: {name: unique-host}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [ConfigMap]}]
---
apiVersion: config.gatekeeper.sh/v1alpha1
kind: Config
metadata: {name: config, namespace: gatekeeper-system}
spec:
  match:
    - {excludedNamespaces: [exempt], processes: ["*"]}
  sync:
    syncOnly:
      - {group: "", version: v1, kind: ConfigMap}
      - {group: "", version: v1, kind: Service}
---
apiVersion: expansion.gatekeeper.sh/v1alpha1
kind: ExpansionTemplate
metadata: {name: deployments}
spec:
  applyTo: [{groups: [apps], versions: [v1], kinds: [Deployment]}]
  templateSource: spec.template
  generatedGVK: {group: "", version: v1, kind: Pod}
---
apiVersion: mutations.gatekeeper.sh/v1alpha1
kind: AssignImage
metadata: {name: mirror}
spec:
  applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]
  match: {labelSelector: {matchLabels: {mirror: "yes"}}}
  location: "spec.containers[name: *].image"
  parameters: {assignDomain: registry.example}
---
apiVersion: mutations.gatekeeper.sh/v1
kind: AssignMetadata
metadata: {name: mirrored}
spec:
  match: {labelSelector: {matchLabels: {mirror: "yes"}}}
  location: metadata.labels.mirrored
  parameters: {assign: {value: "true"}}
---
apiVersion: mutations.gatekeeper.sh/v1
kind: Assign
metadata: {name: pull-always}
spec:
  applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]
  match: {labelSelector: {matchLabels: {mirror: "yes"}}}
  location: "spec.containers[name: *].imagePullPolicy"
  parameters: {assign: {value: Always}}
---
apiVersion: mutations.gatekeeper.sh/v1
kind: ModifySet
metadata: {name: mirror-flag}
spec:
  applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}]
  match: {labelSelector: {matchLabels: {mirror: "yes"}}}
  location: "spec.containers[name: *].args"
  parameters: {values: {fromList: [--mirrored]}}
