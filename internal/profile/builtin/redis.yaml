apiVersion: profile.willrun/v1
kind: Operator
name: redis
summary: The password that Bitnami's image needs, and its chart with another image.
sources:
  password: bitnami/containers, redis_validate in libredis.sh
  scripts: nextcloud/helm issue 102; bitnami/charts at 5165628ae0, bitnami/redis/templates/scripts-configmap.yaml
detect:
  kinds: [StatefulSet, Deployment]
  image: redis

rules:
  - name: bitnami-password-missing
    when: {container image: "*bitnami*/redis:*", args: unset, env REDIS_PASSWORD*: unset}
    unless: {env ALLOW_EMPTY_PASSWORD: ["yes", "true", "1"]}
    message: it has no password, so Bitnami's image exits at start
    advice: Set REDIS_PASSWORD from a Secret, or ALLOW_EMPTY_PASSWORD to yes.
    source: password
  - name: chart-needs-its-image
    sensitive: true
    when:
      container image: {matches: '^(docker\.io/)?(library/)?redis(:|$)'}
      args: "*/opt/bitnami/scripts/start-scripts/start-node.sh*"
    message: the chart's script for Sentinel loads files of Bitnami's image, which the official one lacks, so it exits at start
    advice: Use Bitnami's image with this chart, or another chart.
    source: scripts
