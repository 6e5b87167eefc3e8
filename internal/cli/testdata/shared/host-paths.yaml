apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: hostfilesystem}
spec:
  crd:
    spec:
      names: {kind: HostFilesystem}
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
        package hostfilesystem
        written(volume) {
          mount := input.review.object.spec.containers[_].volumeMounts[_]
          mount.name == volume.name
          not mount.readOnly
        }
        barred(volume, entry) { entry.readOnly; written(volume) }
        allowed(volume) {
          entry := input.parameters.allowedHostPaths[_]
          volume.hostPath.path == entry.pathPrefix
          not barred(volume, entry)
        }
        violation[{"msg": msg}] {
          volume := input.review.object.spec.volumes[_]
          msg := sprintf("no host path %s", [volume.hostPath.path])
          not allowed(volume)
        }
