given:
  StatefulSet data/cache: {image: "bitnamilegacy/redis:7.4.2-debian-12-r0"}
examples:
  - {rule: bitnami-password-missing, fails: {}, passes: {env: {ALLOW_EMPTY_PASSWORD: "yes"}}}
  - rule: chart-needs-its-image
    fails: {image: "redis:7.4", args: &script [-c, /opt/bitnami/scripts/start-scripts/start-node.sh]}
    passes: {args: *script}
