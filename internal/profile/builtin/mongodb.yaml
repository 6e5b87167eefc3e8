apiVersion: profile.willrun/v1
kind: Operator
name: mongodb
summary: Upgrades that skip a release, and Bitnami's image on ARM.
sources:
  upgrade: bitnami/charts issue 12440; mongodb/mongodb-kubernetes-operator issue 1478
  arm: bitnami/charts issues 10315 and 7305
detect:
  kinds: [StatefulSet, Deployment]
  image: mongo|mongodb

rules:
  - name: skips-a-major
    when: {minors: {above: 150}}
    any: &persistent {spec.volumeClaimTemplates: set, pod volumes.persistentVolumeClaim: set}
    helm: image.tag
    message: >-
      its data was written by MongoDB <installed version>, and <version> reads only that of the release before it, so it exits at start
    advice: Upgrade one major release at a time, and raise featureCompatibilityVersion after each.
    source: upgrade
  - name: skips-a-release
    versions: ">=5 <6"
    when: {installed version: "<4.4"}
    any: *persistent
    helm: image.tag
    message: its data was written by MongoDB <installed version>, and 5.0 reads only that of 4.4, so it exits at start
    advice: Upgrade to 4.4 first, and raise featureCompatibilityVersion.
    source: upgrade
  - name: bitnami-on-arm
    versions: "<7"
    when: {container image: "*bitnami*/mongodb:*", node arch: arm64}
    severity: warning
    message: Bitnami built this image only for amd64, so it does not run on an ARM node
    advice: Keep it to amd64 nodes, or use the official image.
    source: arm
