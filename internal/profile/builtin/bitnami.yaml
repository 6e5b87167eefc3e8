apiVersion: profile.willrun/v1
kind: Operator
name: bitnami
summary: Images that Bitnami withdrew from Docker Hub in 2025.
sources:
  withdrawn: bitnami/charts at 5165628ae0, README.md; its issue 36336; douban/charts issue 139
detect:
  kinds: [Deployment, StatefulSet, DaemonSet, Job, CronJob]
  image: postgresql.*|pgpool|redis.*|valkey.*|mongodb.*|kafka|zookeeper|rabbitmq|mysql|mariadb.*|minio.*|keycloak|etcd|memcached|elasticsearch|kubectl|thanos|nginx
  repository: bitnami/

rules:
  - name: image-withdrawn
    when: {container image: {matches: '^((registry-1\.|index\.)?docker\.io/)?bitnami/[^:@]+:\d[^@]*$'}}
    severity: warning
    message: >-
      Bitnami withdrew the tags with a version from docker.io/bitnami in 2025, so a node without a copy of <container image> cannot pull
      it
    advice: Use another image. The same tag is under docker.io/bitnamilegacy, which gets no updates.
    source: withdrawn
