package install

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// readyKinds are custom kinds whose operator says when they are ready, and for which Argo CD 3 has a health check built in.
var readyKinds = map[string][]string{
	"acid.zalan.do":       {"postgresql"},
	"argoproj.io":         {"Rollout"},
	"bitnami.com":         {"SealedSecret"},
	"ceph.rook.io":        {"CephCluster", "CephObjectStore"},
	"cert-manager.io":     {"Certificate", "ClusterIssuer", "Issuer"},
	"external-secrets.io": {"ClusterSecretStore", "ExternalSecret", "PushSecret", "SecretStore"},
	"kafka.strimzi.io":    {"Kafka", "KafkaBridge", "KafkaConnect", "KafkaConnector", "KafkaTopic", "KafkaUser"},
	"keda.sh":             {"ScaledJob", "ScaledObject"},
	"postgresql.cnpg.io":  {"Cluster"},
	"rabbitmq.com":        {"RabbitmqCluster"},
}

// ReportsReadiness is true of a custom kind that an installer is known to wait for.
func ReportsReadiness(kind schema.GroupKind) bool {
	return slices.Contains(readyKinds[kind.Group], kind.Kind)
}
