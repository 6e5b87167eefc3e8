{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: production, owner: sales}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: lab}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: vendor-a}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: exempt}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: lab}, data: {host: a.example}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unsynced, namespace: exempt}, data: {host: b.example}}
