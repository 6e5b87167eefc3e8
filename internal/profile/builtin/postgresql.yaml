apiVersion: profile.willrun/v1
kind: Operator
name: postgresql
summary: A new major version over old data, and settings without which the official and Bitnami's images exit.
sources:
  major: bitnami/containers issue 79382; WeblateOrg/helm issue 493; bitnami/charts at 5165628ae0, bitnami/postgresql/README.md
  official: docker-library/postgres at 6edb0a8c4d, docker-entrypoint.sh
  bitnami: bitnami/containers at 1bd7de3c20, postgresql_validate in libpostgresql.sh
reads: {flags: [postgres]}
detect:
  kinds: [StatefulSet, Deployment]
  image: postgres|postgresql|postgresql-repmgr
  # With a command of its own, the container is mostly a client.
  when: ${!has(container.command) && container.get('args', ['postgres'])[0].matches('^(postgres$|-)')}

rules:
  - name: major-changes
    when: {minors: {notMatches: '^-?[0-4]?\d$'}}
    any: {spec.volumeClaimTemplates: set, pod volumes.persistentVolumeClaim: set}
    unless:
      env PGDATA: changed
      pod volumes.persistentVolumeClaim.claimName: changed
      pod initContainers.name: "*upgrade*"
      pod initContainers.image: "*upgrade*"
    helm: image.tag
    message: its data was written by PostgreSQL <installed version>, which <version> cannot read, so it exits at start
    advice: Keep the image at the installed major version. To change that, dump and restore the data, or run pg_upgrade.
    source: major
  - name: password-missing
    when: {container image: {matches: '(^|/)postgres(:|@|$)'}, env POSTGRES_PASSWORD: unset}
    unless: {env POSTGRES_PASSWORD_FILE: set, env POSTGRES_HOST_AUTH_METHOD: trust, pod initContainers: set}
    severity: warning
    message: it has no POSTGRES_PASSWORD, so it exits unless its volume already holds a database
    advice: Set POSTGRES_PASSWORD from a Secret.
    source: official
  - name: data-folder-moved
    versions: ">=18"
    when:
      container image: {matches: '(^|/)postgres:\d'}
      container volumeMounts.mountPath: [/var/lib/postgresql/data, /var/lib/postgresql/data/]
      env PGDATA: unset
    message: from version 18 the image keeps its data elsewhere, and exits if a volume is mounted at /var/lib/postgresql/data
    advice: Mount the volume at /var/lib/postgresql, or set PGDATA to a folder inside the mount.
    source: official
  - name: bitnami-password-missing
    when: {container image: "*bitnami*/postgresql:*", env POSTGRES*_PASSWORD*: unset}
    unless: {env ALLOW_EMPTY_PASSWORD: ["yes", "true", "1"]}
    message: it has no password, so Bitnami's image exits at start
    advice: Set POSTGRESQL_PASSWORD from a Secret.
    source: bitnami
  - name: bitnami-user-needs-database
    sensitive: true
    when: {container image: "*bitnami*/postgresql:*", env POSTGRES*_DATABASE*: unset, env POSTGRES_DB*: unset}
    any: {env POSTGRES_USER: {not: [postgres, ""]}, env POSTGRESQL_USERNAME: {not: [postgres, ""]}}
    unless: {env ALLOW_EMPTY_PASSWORD: ["yes", "true", "1"], env POSTGRES*_REPLICATION_MODE: slave}
    helm: auth.database
    message: it has a user of its own and no database for that user, so Bitnami's image exits at start
    advice: Set auth.database in the chart, or the variable POSTGRESQL_DATABASE.
    source: bitnami
