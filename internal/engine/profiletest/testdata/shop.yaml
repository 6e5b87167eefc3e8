# An invented add-on that uses each part of the plain format.
apiVersion: profile.willrun/v1
kind: Operator
name: shop
summary: An example.
sources: {s: invented}
detect:
  image: shop
components:
  agent: {image: shop-agent, repository: example.com, argument: "*/agent"}
group: shop.example.com
files:
  config: {flag: config.file, path: /etc/shop/shop.yaml}
  ini: {env: SHOP_INI, format: ini}
  toml: {path: /etc/shop/*.toml, format: toml}
  runtime: {configMap: runtime, key: runtime.yaml}
rules:
  - name: file
    versions: ">=3"
    when:
      config periods[last].schema: [v11, v12]
    unless: {config limits.metadata: false}
    message: its schema is <config periods[last].schema>, in <setting>
    advice: &advice Mend it.
    fix: {config limits.metadata: false}
    source: s
  - name: dropped
    any: {flag store: set, flag old-*: set, env OLD: set}
    message: it no longer has <setting>
    advice: *advice
    fix: remove
    source: s
  - name: renamed
    when: {flag port: set}
    message: <setting> is now --listen
    advice: *advice
    fix: {flag listen: <flag port>, flag port: unset}
    source: s
  - name: required
    when: {flag mode: cloud, env REGION: empty}
    message: it needs a region
    advice: *advice
    fix: {env REGION: north}
    source: s
  - {name: secret, when: {env MODE: legacy}, message: "MODE is <env MODE>", advice: *advice, source: s}
  - {name: ini, when: {ini auth.github.enabled: true, ini server.root: unset}, message: <setting> needs a root, advice: *advice, source: s}
  - {name: toml, when: {toml sinks.*.type: gone}, message: <setting> is gone, advice: *advice, source: s}
  - {name: by-name, when: {runtime period: {below: 1d, duration: true}}, message: <runtime period> is short, advice: *advice, source: s}
  - {name: key, when: {ConfigMap/shop a.b: {not: [x, z]}}, message: <setting> is wrong, advice: *advice, fix: {ConfigMap/shop a.b: x}, source: s}
  - {name: value, when: {helm old.key: set}, message: <setting> is gone, advice: *advice, source: s}
  - {name: skips, when: {minors: {above: 1}}, message: from <installed version> to <version>, advice: *advice, source: s}
  - {name: kubernetes, when: {kubernetes: <1.25, platform: k0s}, message: "<kubernetes>, <path kubelet>", advice: *advice, source: s}
  - {name: kernel, component: agent, when: {node kernel: <5.8}, message: the kernel is <node kernel>, advice: *advice, source: s}
  - {name: companion, when: {flag monitor: true, api Monitor.watch.example.com: unset}, message: it needs Monitor, advice: *advice, source: s}
  - {name: twice, when: {count addon shop: {above: 1}}, message: there are <count addon shop>, advice: *advice, source: s}
  - name: listener
    for: Store
    each: spec.listeners
    when: {item type: ingress, item tls: [false, unset]}
    message: listener <item name> needs TLS
    advice: *advice
    fix: {item tls: true}
    source: s
  - {name: count, for: Store, when: {spec.size: {default: 3, above: <nodes>}}, message: "<spec.size|3> on <nodes>", advice: *advice, source: s}
  - {name: team, for: Store, when: {metadata.name: {not: <spec.team>-*}}, message: not of <spec.team>, advice: *advice, source: s}
  - {name: shrinks, for: Store, when: {spec.disk: {below: <installed spec.disk>}}, message: was <installed spec.disk>, advice: *advice, source: s}
  - {name: gone, for: Store, versions: ">=4", when: {spec.keeper: set}, message: <setting> is gone, advice: *advice, source: s}
  - {name: ports, for: Store, when: {spec.listeners.port: {repeats: true}}, message: <spec.listeners.port> twice, advice: *advice, source: s}
  - {name: range, for: Store, when: {spec.address: {outside: <flag pool>}}, message: outside <flag pool>, advice: *advice, source: s}
  - name: related
    for: Store
    with:
      shelves: {objects: Shelf/*, where: {spec.store: <metadata.name>}}
    when: {shelves: set, shelves spec.roles: {none: till}}
    cel: ${object.metadata.name != 'spare'}
    message: none of <count shelves> shelves of ${object.metadata.name} is a till
    advice: *advice
    source: s
  - name: pod
    for: Pod
    when: {"metadata.annotations[shop.example.com/mode]": {not: [a, b]}}
    message: the mode <metadata.annotations[shop.example.com/mode]> is unknown
    advice: *advice
    source: s
pods:
  - name: server
    for: Store
    object:
      kind: StatefulSet
      metadata: {name: <metadata.name>-server}
      spec:
        replicas: <spec.size|1>
        template:
          spec: {containers: [{name: store, image: <spec.image|store>}]}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
    copy:
      pod.tolerations: spec.tolerations
      pod.containers[name=store].resources: spec.resources
      spec.volumeClaimTemplates[0].spec.storageClassName: spec.class
    add: {pod.nodeSelector: spec.nodeSelector}
    patch: {template: spec.override}
    source: s
registers:
  - {kinds: Store, clusterKinds: Mall*, unless: {flag skip-crds: true}, source: s}
