apiVersion: v2
name: gatekeeper
version: 3.12.0
