apiVersion: profile.willrun/v1
kind: Operator
name: minio-operator
summary: The pods of a Tenant's pools, and the pools and the configuration that the operator accepts.
sources:
  pods: minio/operator at 0ee2c254, pkg/resources/statefulsets/minio-statefulset.go
  tenant: minio/operator at v4.5.0 and at 0ee2c254 (after v7.1.1), pkg/apis/minio.min.io/v2/helper.go
detect:
  kinds: [Deployment]
  image: operator
  repository: minio
  argument: controller

group: minio.min.io
rules:
  - name: too-few-drives
    for: Tenant
    each: spec.pools
    when: {item servers: [2, 3], item volumesPerServer: 1}
    message: a pool of <item servers> servers with one volume each is too small for erasure coding, so the operator refuses it
    advice: Use one server, at least four servers, or two volumes for each.
    source: tenant
  - name: no-configuration
    for: Tenant
    versions: ">=6"
    when: {spec.configuration.name: empty}
    message: it names no Secret with its credentials, so the operator refuses it
    advice: Set spec.configuration.name to a Secret with the key config.env.
    source: tenant

pods:
  - name: pool
    for: Tenant
    each: spec.pools
    object:
      kind: StatefulSet
      metadata: {name: <metadata.name>-<item name|pool>}
      spec:
        replicas: <item servers>
        podManagementPolicy: Parallel
        template:
          metadata: {labels: {v1.min.io/tenant: <metadata.name>, v1.min.io/pool: <item name|pool>}}
          spec:
            containers:
              - name: minio
                image: <spec.image|minio/minio>
                # The defaults differ by release, so the stand-in is one that every level of Pod Security accepts.
                securityContext:
                  {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
        volumeClaimTemplates: >-
          ${!has(item.volumeClaimTemplate) ? [] : range(item.get('volumesPerServer', 1)).map(i, {'spec': item.volumeClaimTemplate.spec,
          'metadata': {'name': item.volumeClaimTemplate.?metadata.?name.orValue('export') + string(i)}})}
    copy:
      pod.containers[name=minio].resources: item resources
      pod.tolerations: item tolerations
      pod.nodeSelector: item nodeSelector
      pod.affinity: item affinity
      pod.topologySpreadConstraints: item topologySpreadConstraints
      pod.priorityClassName: spec.priorityClassName
    source: pods
