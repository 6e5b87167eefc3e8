apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: hostfilesystem
spec:
  crd:
    spec:
      names:
        kind: HostFilesystem
      validation:
        openAPIV3Schema:
          type: object
          properties:
            allowedHostPaths:
              type: array
              items: {type: object, properties: {pathPrefix: {type: string}, readOnly: {type: boolean}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package hostpaths

        allowed(path) { startswith(sprintf("%s/", [path]), sprintf("%s/", [input.parameters.allowedHostPaths[_].pathPrefix])) }

        violation[{"msg": msg}] {
          path := input.review.object.spec.volumes[_].hostPath.path
          not allowed(path)
          msg := sprintf("the host path %s is not allowed", [path])
        }
