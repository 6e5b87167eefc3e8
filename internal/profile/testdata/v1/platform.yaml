# A sample of version 1 of the format, with every field. It must load and mean the same for ever: do not edit it.
apiVersion: profile.willrun/v1
kind: Platform
name: acme
title: Acme
summary: No latest tags.
sources: {wiki: the platform team's handbook}
detect:
  - {name: ^skip, osImage: ^Acme, kubeletVersion: \+acme, label: "!legacy"}
  - {kind: Namespace, label: acme=true}
implies: [talos]
addsNodes: the pool grows
podSecurity: {enforce: restricted, exempt: [infra], source: wiki}
variables: {images: "${containers.map(c, c.image)}"}
rules:
  - name: tags
    source: wiki
    stage: admit
    kinds: [Deployment.apps]
    forEach: ${images}
    when: ${item.endsWith(':latest')}
    severity: error
    field: spec.template.spec.containers
    message: ${item} has no fixed tag
    advice: Pin it.
