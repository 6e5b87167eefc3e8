given:
  DaemonSet logs/fluent-bit:
    image: cr.fluentbit.io/fluent/fluent-bit:4.0.3
    args: [--config=/conf/f.conf]
  nodes: [{runtime: "containerd://1.7.27"}]
examples:
  - rule: probed-server-off
    given: {container: {livenessProbe: {httpGet: {path: /, port: 2020}}}}
    fails: {files: {/conf/f.conf: "[SERVICE]\n    Flush 1\n"}}
    passes: {files: {/conf/f.conf: "[SERVICE]\n    HTTP_Server On\n"}}
  - rule: health-check-off
    given: {container: {readinessProbe: {httpGet: {path: /api/v1/health, port: 2020}}}}
    fails: {files: {/conf/f.conf: "[SERVICE]\n    HTTP_Server On\n"}}
    passes: {files: {/conf/f.conf: "[SERVICE]\n    HTTP_Server On\n    Health_Check On\n"}}
  - rule: entry-not-indented
    fails: {files: {/conf/f.conf: "[INPUT]\nName cpu\n"}}
    passes: {files: {/conf/f.conf: "[INPUT]\n    Name cpu\n"}}
  - rule: docker-parser
    fails: {files: {/conf/f.conf: "[INPUT]\n    Name tail\n    Path /var/log/containers/*.log\n    Tag kube.*\n    Parser docker\n"}}
    passes: {files: {/conf/f.conf: "[INPUT]\n    Name tail\n    Path /var/log/containers/*.log\n    multiline.parser docker, cri\n"}}
  - rule: logs-not-mounted
    given: {files: {/conf/f.conf: "[INPUT]\n    Name tail\n    Path /var/log/containers/*.log\n"}}
    fails: {}
    passes:
      container: {volumeMounts: [{name: logs, mountPath: /var/log}]}
      pod: {volumes: [{name: logs, hostPath: {path: /var/log}}]}
  - rule: type-name-refused
    given: {files: {/conf/f.conf: "[OUTPUT]\n    Name es\n    Host search\n"}}
    fails:
      installed StatefulSet logs/search: {image: "docker.elastic.co/elasticsearch/elasticsearch:8.15.0"}
    passes:
      installed StatefulSet logs/search: {image: "docker.elastic.co/elasticsearch/elasticsearch:7.17.3"}
  - rule: listens-on-ipv4
    given:
      DaemonSet logs/fluent-bit: {container: {livenessProbe: {httpGet: {path: /, port: 2020}}}}
      installed Service kube-system/kube-dns: {spec: {clusterIP: "fd00::a", ports: [{port: 53}]}}
    fails: {files: {/conf/f.conf: "[SERVICE]\n    HTTP_Server On\n    HTTP_Listen 0.0.0.0\n"}}
    passes: {files: {/conf/f.conf: "[SERVICE]\n    HTTP_Server On\n    HTTP_Listen [::]\n"}}
