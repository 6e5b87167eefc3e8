package podgroup

import (
	"regexp"
	"slices"
	"strings"
)

var word = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

// wordsOf splits a key or a kind, such as podTemplate, into words in lower case.
func wordsOf(name string) []string {
	words := word.FindAllString(name, -1)
	for i := range words {
		words[i] = strings.ToLower(words[i])
	}
	return words
}

func hasWord(name string, wanted ...string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(wanted, word) })
}

// wrappingWords name no component. A key that has only these, such as podTemplate, says more about the pods of its parent.
var wrappingWords = []string{
	"pod", "pods", "template", "templates", "spec", "placement", "scheduling", "affinity", "advanced", "options", "config", "configuration",
	"settings", "policy", "kubernetes", "kube", "k8s", "deployment", "stateful", "statefulset", "daemon", "daemonset", "set", "job",
	"ref", "override", "overrides", "unsupported", "workload", "node", "custom", "container", "main", "common", "global", "all", "default",
	"defaults", "extra", "base", "domain", "cluster", "target",
}

// wraps reports whether a key is a wrapper. It may also have words of the kind, as customSolrKubeOptions of a SolrCloud has.
func wraps(key, kind string) bool {
	words := wordsOf(key)
	others := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(wrappingWords, word) })
	return len(others) < len(words) && key != "node" && !slices.ContainsFunc(others, func(word string) bool { return !hasWord(kind, word) })
}

// countKeys give a number of pods, the surest first.
var countKeys = []string{
	"replicas", "replicaCount", "instances", "numberOfInstances", "instanceCount", "clusterSize", "nodeCount", "count", "servers",
	"members", "size", "nodes", "parallelism", "minReplicas",
}

// foreignKeys hold what is about other objects, or is handed to a program as it is.
var foreignKeys = []string{
	"metadata", "status", "selector", "labels", "annotations", "env", "values", "valuesObject", "helm", "patch", "patches", "manifest",
	"manifests", "match", "parameters", "params", "arguments", "inputs", "outputs", "autoscaling", "autoScaling", "autoscaler",
}

// isSettings reports whether a key whose schema is open is likely to hold a program's own settings.
func isSettings(key string) bool {
	return hasWord(key, "config", "configuration", "conf", "settings", "values", "properties", "json", "data") && !hasWord(key, "pod")
}

func isStorage(key string) bool {
	return hasWord(key, "storage", "storages", "volume", "volumes", "persistence", "persistent", "claim", "claims", "pvc", "disk", "disks")
}

func isPodTemplate(key string) bool {
	return hasWord(key, "pod") && hasWord(key, "template", "templates")
}
