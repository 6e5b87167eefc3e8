apiVersion: profile.willrun/v1
kind: Operator
name: zalando-postgres-operator
summary: The credentials that each postgresql resource makes.
sources:
  settings: zalando/postgres-operator at a7aaad0a (after v2.0.1), pkg/controller/controller.go and pkg/util/config/config.go
detect:
  kinds: [Deployment]
  image: postgres-operator
  when: ${container.image.contains('zalan')}

group: acid.zalan.do
# Which namespaces it watches is mostly in a configuration of its own, which is not read.
controller: {kinds: postgresql, others: postgres-operator, source: settings}

makes:
  - {from: postgresql, name: "*.<metadata.name>.credentials*", source: settings}
  - {from: postgresql, kind: Service, name: [<metadata.name>, <metadata.name>-*], source: settings}
