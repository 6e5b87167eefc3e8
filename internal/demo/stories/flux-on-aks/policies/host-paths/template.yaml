apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: hostpaths
spec:
  crd:
    spec:
      names:
        kind: HostPaths
      validation:
        openAPIV3Schema:
          type: object
          properties:
            paths: {type: array, items: {type: string}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package hostpaths

        allowed(path) { input.parameters.paths[_] == path }

        violation[{"msg": msg}] {
          path := input.review.object.spec.volumes[_].hostPath.path
          not allowed(path)
          msg := sprintf("the host path %s is not allowed", [path])
        }
