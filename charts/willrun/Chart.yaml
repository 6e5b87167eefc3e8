apiVersion: v2
name: willrun
description: Runs willrun audit or willrun snapshot on a schedule, with rights to read only
version: 0.1.0
kubeVersion: ">=1.23.0-0"
