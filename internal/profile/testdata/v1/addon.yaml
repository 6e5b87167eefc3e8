# A sample of version 1 of the format, with every field. It must load and mean the same for ever: do not edit it.
apiVersion: profile.willrun/v1
kind: Addon
name: vendor.agent
summary: The vendor's agent.
sources: {dump: "kubectl get, on a trial cluster"}
basis: a dump of May 2025
known: [hostPID]
source: dump
objects:
  - {apiVersion: v1, kind: Pod, metadata: {name: agent}, spec: {hostPID: true}}
