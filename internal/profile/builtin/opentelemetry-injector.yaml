apiVersion: profile.willrun/v1
kind: Injector
name: opentelemetry-injector
title: the OpenTelemetry operator
summary: It changes only a pod that opts in by an annotation, on itself or on its namespace. What it then adds is a gap.
sources:
  annotations: open-telemetry/opentelemetry-operator at be8944414 (after v0.158.0), annotation.go in internal/instrumentation and pkg/sidecar
webhooks: [mpod.kb.io]
services: ["*opentelemetry*", "*otel*"]
touches:
  - metadata.annotations[instrumentation.opentelemetry.io/inject-*]: {not: [false, ""]}
  - namespace metadata.annotations[instrumentation.opentelemetry.io/inject-*]: {not: [false, ""]}
  - metadata.annotations[sidecar.opentelemetry.io/inject]: {not: [false, ""]}
  - namespace metadata.annotations[sidecar.opentelemetry.io/inject]: {not: [false, ""]}
variables:
  asked: ${merge(home.metadata.get('annotations', {}), object.metadata.get('annotations', {}))}
  wanted: >-
    ${asked.filter(key, key.matches('^(instrumentation|sidecar)[.]opentelemetry[.]io/inject') && !key.endsWith('container-names') &&
    !(asked[key].lowerAscii() in ['false', '']))}
# The pod's "false" takes back what its namespace asks for.
when: ${wanted != []}
source: annotations
