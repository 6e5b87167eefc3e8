package helmstore

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// stores are the kinds of Helm's storage drivers, the default first.
var stores = []schema.GroupKind{{Kind: "Secret"}, {Kind: "ConfigMap"}}

// Latest returns a release's newest revision, or nil if the cluster has no such release.
func Latest(c *cluster.Cluster, namespace, name string) (*Release, error) {
	return first(records(c, namespace, labels.Set{"owner": "helm", "name": name}))
}

// Deployed returns a release's newest revision that is deployed, or nil.
func Deployed(c *cluster.Cluster, namespace, name string) (*Release, error) {
	return first(slices.DeleteFunc(records(c, namespace, labels.Set{"owner": "helm", "name": name}), func(record kube.Object) bool {
		return record.GetLabels()["status"] != "deployed"
	}))
}

func first(records []kube.Object) (*Release, error) {
	if len(records) == 0 {
		return nil, nil
	}
	return Of(records[0])
}

// records returns the newest first.
func records(c *cluster.Cluster, namespace string, set labels.Set) []kube.Object {
	var found []kube.Object
	for _, kind := range stores {
		found = append(found, c.Select(kind, namespace, set)...)
	}
	revision := func(record kube.Object) int {
		number, _ := strconv.Atoi(record.GetLabels()["version"])
		return number
	}
	slices.SortStableFunc(found, func(a, b kube.Object) int { return cmp.Compare(revision(b), revision(a)) })
	return slices.DeleteFunc(found, func(record kube.Object) bool { return !IsRecord(record) })
}
