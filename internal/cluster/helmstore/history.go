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
	return first(History(c, namespace, name))
}

// History returns a release's records, the newest first.
func History(c *cluster.Cluster, namespace, name string) []kube.Object {
	return records(c, namespace, labels.Set{"owner": "helm", "name": name})
}

// NextRevision is the one that follows a history.
func NextRevision(history []kube.Object) int {
	if len(history) == 0 {
		return 1
	}
	return revisionOf(history[0]) + 1
}

// StatusOf goes by a record's label, which is there even if its data cannot be read.
func StatusOf(record kube.Object) string { return record.GetLabels()["status"] }

func revisionOf(record kube.Object) int {
	number, _ := strconv.Atoi(record.GetLabels()["version"])
	return number
}

func isDeployed(record kube.Object) bool { return StatusOf(record) == "deployed" }

// Surplus follows Helm's removeLeastRecent: the records that go to make room for one more. The deployed one stays.
func Surplus(history []kube.Object, maxHistory int) (surplus []kube.Object) {
	deployed := slices.IndexFunc(history, isDeployed)
	for i, record := range slices.Backward(history) {
		if maxHistory > 0 && len(history)-len(surplus) >= maxHistory && i != deployed {
			surplus = append(surplus, record)
		}
	}
	return surplus
}

// Deployed returns a release's newest revision that is deployed, or nil.
func Deployed(c *cluster.Cluster, namespace, name string) (*Release, error) {
	return first(slices.DeleteFunc(History(c, namespace, name), func(record kube.Object) bool { return !isDeployed(record) }))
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
	slices.SortStableFunc(found, func(a, b kube.Object) int { return cmp.Compare(revisionOf(b), revisionOf(a)) })
	return slices.DeleteFunc(found, func(record kube.Object) bool { return !IsRecord(record) })
}
