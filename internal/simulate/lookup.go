package simulate

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// asker is who looks something up.
type asker int

const (
	byTemplate asker = iota
	byInstaller
)

// lookup serves Helm's function of that name, and Argo CD and Flux, which tell the scrubber what they use themselves.
func lookup(
	c *cluster.Cluster, around *surroundings.Surroundings, by asker, kind schema.GroupVersionKind, namespace, name string,
) (map[string]any, error) {
	found := objectsNamed(c, kind, namespace, name)
	items := []any{}
	for _, object := range found {
		if secret, isSecret := object.(*corev1.Secret); isSecret && by == byTemplate {
			lend(around, secret)
		}
		content, err := kube.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		items = append(items, content.Object)
	}
	// An installer that asks by name makes its own gap of what it cannot use.
	if gap := unserved(c, by, kind, namespace, name); gap != nil && (by == byTemplate || name == "") {
		around.Gaps = append(around.Gaps, *gap)
	}
	switch {
	case name == "":
		return map[string]any{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind + "List", "items": items}, c.Err()
	case len(items) == 0:
		return map[string]any{}, c.Err()
	}
	return items[0].(map[string]any), nil
}

// lend notes that a Secret's values are handed to a template, which may put them anywhere.
func lend(around *surroundings.Surroundings, secret *corev1.Secret) {
	around.Learn(secret)
	for _, value := range secret.Data {
		if utf8.Valid(value) {
			around.Scrubber.Lend(string(value))
		}
	}
}

// scopeOf drops the namespace that is given for a cluster-wide kind.
func scopeOf(c *cluster.Cluster, kind schema.GroupVersionKind, namespace string) string {
	if api, served := c.API(kind); served && !api.Namespaced {
		return ""
	}
	return namespace
}

func objectsNamed(c *cluster.Cluster, kind schema.GroupVersionKind, namespace, name string) []kube.Object {
	if namespace = scopeOf(c, kind, namespace); name == "" {
		return c.List(kind.GroupKind(), namespace)
	} else if object := c.Get(kind.GroupKind(), namespace, name); object != nil {
		return []kube.Object{object}
	}
	return nil
}

// unserved returns the gap of a lookup to which the installer would get another answer, or nil.
func unserved(c *cluster.Cluster, by asker, kind schema.GroupVersionKind, namespace, name string) *finding.Gap {
	namespace = scopeOf(c, kind, namespace)
	found, why := objectsNamed(c, kind, namespace, name), ""
	if c.Redactor != nil && slices.ContainsFunc(found, isRedacted) {
		why = "its values are redacted in the snapshot"
	} else if name == "" || len(found) == 0 {
		why = c.Unlisted(kind.GroupKind(), namespace)
	}
	if why == "" {
		return nil
	}
	subject, what := finding.Object{Kind: kind.Kind, Namespace: namespace, Name: name}, "the lookup of "
	if by == byInstaller {
		what = "the content of "
	}
	return &finding.Gap{Code: finding.ValueUnknown, Subject: subject, What: what + strings.TrimRight(subject.String(), "/ "), Why: why}
}

func isRedacted(object kube.Object) bool {
	data, _ := json.Marshal(object) // It was decoded from JSON.
	return redact.In(data)
}
