given:
  Deployment shop/shop: {image: "example.com/shop:3.5.0"}
examples:
  - rule: file
    given: {args: [-config.file=/c/shop.yaml]}
    fails: {files: {/c/shop.yaml: {periods: [{schema: v13}, {schema: v12}]}}}
    passes: {files: {/c/shop.yaml: {periods: [{schema: v12}, {schema: v13}]}}}
    says: its schema is v12, in periods[1].schema in shop.yaml
  - rule: file
    given: {files: {/etc/shop/shop.yaml: {periods: [{schema: v12}]}}}
    fails: {tag: latest}
    passes: {tag: 2.9}
    says: "warning: "
  - rule: file
    fails: {files: {/etc/shop/shop.yaml: {periods: [{schema: v12}]}}}
    passes: {files: {/etc/shop/shop.yaml: {periods: [{schema: v12}], limits: {metadata: "${METADATA}"}}}}
  - rule: dropped
    fails: {args: [--store, disk, --keep=1, --old-a], env: {OLD: 1}}
    passes: {args: [--storefront=a]}
    says: the flag --store, the flag --old-a and the variable OLD
  - {rule: renamed, fails: {args: [--port=80]}, passes: {args: [--listen=80]}}
  - rule: required
    fails: {args: [--mode=cloud]}
    passes: {args: [--mode=cloud], container: {envFrom: [{secretRef: {name: made-later}}]}}
  - rule: required
    fails: {command: [sh, -ec, 'exec shop --mode="cloud"'], env: {REGION: ""}}
    passes: {args: [--mode=cloud], container: {envFrom: [{configMapRef: {name: env}}]}, ConfigMap shop/env: {data: {REGION: south}}}
  - rule: secret
    given: {env: {MODE: {secretKeyRef: {name: s, key: mode}}}}
    fails: {Secret shop/s: {stringData: {mode: legacy}}}
    passes: {installed Secret shop/s: {stringData: {mode: legacy}}}
    says: MODE is (a hidden value)
  - rule: secret
    given: {container: {envFrom: [{configMapRef: {name: env}}]}}
    fails: {ConfigMap shop/env: {data: {MODE: legacy}}}
    passes: {ConfigMap shop/env: {data: {MODE: new}}}
  - rule: ini
    given: {env: {SHOP_INI: /a.ini}}
    fails: {files: {/a.ini: "; root = a\n[auth.github]\r\nEnabled = True\n"}}
    passes: {files: {/a.ini: "[server]\nroot = a\n[auth.github]\nenabled = true\n"}}
  - rule: toml
    fails: {files: {/etc/shop/a.toml: "[sinks.out]\ntype = 'gone'"}}
    passes: {files: {/etc/shop/a.toml: "[sinks.out]\ntype = 'file'"}}
    says: sinks.out.type in a.toml
  - rule: by-name
    fails: {ConfigMap shop/runtime: {data: {runtime.yaml: {period: 12h}}}}
    passes: {ConfigMap shop/runtime: {data: {runtime.yaml: {period: 1w}}}}
  - rule: key
    given: {Deployment shop/shop: null, installed Deployment shop/shop: {image: "shop:3"}}
    fails: {ConfigMap shop/shop: {data: {a.b: w}}}
    passes: {installed ConfigMap shop/shop: {data: {a.b: w}}, ConfigMap shop/other: {}}
    says: the key a.b of ConfigMap shop/shop
  - {rule: value, fails: {helm: {old: {key: 1}}}, passes: {helm: {old: {}}}, says: the Helm value old.key}
  - {rule: skips, fails: {from: 3.3.1}, passes: {from: 3.4.0}, says: from 3.3.1 to 3.5.0}
  - {rule: kubernetes, given: {platform: k0s}, fails: {kubernetes: 1.20}, passes: {kubernetes: 1.25}, says: "1.20.0, /var/lib/k0s/kubelet"}
  - rule: kernel
    given:
      DaemonSet shop/agent: {image: example.com/shop-agent, command: [/bin/agent]}
    fails: {nodes: [{kernel: 5.4.0-1009-aws}, {}]}
    passes: {nodes: [{kernel: 5.4.0, taints: [{key: a, effect: NoSchedule}]}, {}]}
    says: "error: DaemonSet shop/agent: the kernel is 5.4.0-1009-aws"
  - {rule: companion, given: {args: [--monitor, serve]}, fails: {}, passes: {apis: [Monitor.watch.example.com]}}
  - {rule: twice, fails: {installed Deployment b/shop: {image: shop}}, passes: {}, says: there are 2}
  - rule: listener
    given: &store {Store a/main: {spec: {}}}
    fails: {spec: {listeners: [{name: a, type: ingress, tls: true}, {name: b, type: ingress}]}}
    passes: {spec: {listeners: [{name: a, type: ingress, tls: true}, {name: b, type: internal}]}}
    says: listener b
  - {rule: count, given: *store, fails: {nodes: 2}, passes: {nodes: 2, spec: {size: 2}}, says: 3 on 2}
  - {rule: team, given: *store, fails: {spec: {team: red}}, passes: {}}
  - rule: shrinks
    given: {Store a/main: {spec: {disk: 900Mi}}}
    fails: {installed Store a/main: {spec: {disk: 1Gi}}}
    passes: {}
    says: was 1Gi
  - rule: gone
    given: {installed Store a/main: {spec: {keeper: {}}}}
    fails: {Deployment shop/shop: {tag: 4.0.0, from: 3.5.0}}
    passes: {Deployment shop/shop: {tag: 4.1.0, from: 4.0.0}}
  - {rule: ports, given: *store, fails: {spec: {listeners: [{port: 1}, {port: 2}, {port: 1}]}}, passes: {spec: {listeners: [{port: 1}]}}, says: 1 twice}
  - rule: range
    given: {Store a/main: {}, Deployment shop/shop: {args: ["--pool=10.0.0.0/24,10.1.0.5-10.1.0.9"]}}
    fails: {spec: {address: 10.0.0.0/23}}
    passes: {spec: {address: 10.1.0.9}}
  - rule: related
    given: {Store a/main: {}, Shelf a/one: {spec: {store: main, roles: [stock]}}}
    fails: {Shelf a/two: {spec: {store: other, roles: [till]}}}
    passes: {Shelf a/two: {spec: {store: main, roles: [till]}}}
    says: none of 1 shelves of main
  - rule: pod
    given: {Deployment a/web: {podAnnotations: {shop.example.com/mode: c}}}
    fails: {}
    passes: {Deployment shop/shop: null}
    says: the mode c is unknown
  - {pods: server, given: *store, fails: {spec: {class: missing}}, passes: {}, says: missing}
  - {pods: server, given: *store, fails: {spec: {resources: {requests: {cpu: 90}}}}, passes: {spec: {size: 2}}, says: cpu}
  - {pods: server, given: *store, fails: {spec: {nodeSelector: {a: b}}}, passes: {spec: {nodeSelector: {kubernetes.io/os: linux}}}}
  - pods: server
    given: {Store a/main: {}, nodes: [{taints: [{key: a, effect: NoSchedule}]}]}
    fails: {spec: {override: {spec: {containers: [{name: store, args: [a]}]}}}}
    passes: {spec: {tolerations: [{key: a, operator: Exists}]}}
    says: taint
