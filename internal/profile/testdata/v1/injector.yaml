apiVersion: profile.willrun/v1
kind: Injector
name: tracer
title: Tracer
summary: An agent beside each pod that asks for one.
sources: {code: example/tracer v1.0.0}
reads:
  excerpts: {tracer/settings: [image]}
webhooks: ["*.tracer.example.com"]
when: "${{'matchLabels': {'traced': 'yes'}}.selects(object.metadata.get('labels', {}))}"
doubt: "${external ? 'it runs elsewhere' : ''}"
source: code
changes:
  spec:
    containers: "${object.spec.containers + [{'name': 'agent', 'image': cluster.document(service.get('ns', 'default'), 'tracer', 'settings').get('image', 'agent')}]}"
sidecar:
  container: agent
  refused: Ask the platform team.
  resources: It has none.
  finish: {labels: {traced: "no"}}
