given:
  StatefulSet data/db:
    image: postgres:17.2-alpine
    env: {POSTGRES_PASSWORD: example}
    pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}
    container: {volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data}]}
examples:
  - {rule: major-changes, fails: {from: 16.9-alpine}, passes: {from: 17.0-alpine}}
  - {rule: major-changes, fails: {from: "18"}, passes: {from: "17.5"}}
  - {rule: password-missing, fails: {env: null}, passes: {}}
  - {rule: data-folder-moved, fails: {tag: "18"}, passes: {tag: "18", env: {PGDATA: /var/lib/postgresql/data/pg}}}
  - rule: bitnami-password-missing
    fails: {image: &bitnami "bitnamilegacy/postgresql:16.3.0-debian-12-r4", env: null}
    passes: {image: *bitnami}
  - rule: bitnami-user-needs-database
    fails: {image: *bitnami, env: {POSTGRES_USER: shop}}
    passes: {image: *bitnami, env: {POSTGRES_USER: shop, POSTGRES_DATABASE: shop}}
