given:
  StatefulSet data/db: {image: "docker.io/bitnami/postgresql:16.3.0-debian-12-r4"}
examples:
  - {rule: image-withdrawn, fails: {}, passes: {image: "docker.io/bitnamilegacy/postgresql:16.3.0-debian-12-r4"}}
  - {rule: image-withdrawn, fails: {image: "bitnami/kubectl:1.28"}, passes: {image: "registry.example/bitnami/kubectl:1.28"}}
