apiVersion: v2
name: stand-in
description: A DaemonSet and a Deployment, for a benchmark run that is given no real charts.
version: 1.0.0
