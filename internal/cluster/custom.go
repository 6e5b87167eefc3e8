package cluster

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// recordEndings end the names of the custom kinds that a controller writes by the thousand, and that nobody installs.
var recordEndings = []string{
	"Report", "Metrics", "Identity", "CiliumEndpoint", "EndpointSlice", "Revision", "Run", "Workflow", "Result", "Request", "Review",
	"PodStatus", "PackageManifest", "ClusterServiceVersion", "Token", "Event", "Tag",
}

// IsWanted reports whether a kind is custom, and says what someone wants. Its status then says whether they got it.
func IsWanted(kind schema.GroupKind) bool {
	isRecord := slices.ContainsFunc(recordEndings, func(ending string) bool { return strings.HasSuffix(kind.Kind, ending) })
	return !kube.IsBuiltInGroup(kind.Group) && !isRecord && !strings.HasSuffix(kind.Group, "metrics.k8s.io")
}
