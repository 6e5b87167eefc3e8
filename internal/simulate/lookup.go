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
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Who looks something up. Each is the start of its gaps.
const (
	byTemplate  = "the lookup of "
	byInstaller = "the content of "
)

// lookup serves Helm's function of that name, and Argo CD and Flux, which tell the scrubber what they use themselves.
func lookup(c *cluster.Cluster, by string, kind schema.GroupVersionKind, namespace, name string) (map[string]any, error) {
	if api, served := c.API(kind); served && !api.Namespaced {
		namespace = ""
	}
	var found []kube.Object
	if name == "" {
		found = c.List(kind.GroupKind(), namespace)
	} else if object := c.Get(kind.GroupKind(), namespace, name); object != nil {
		found = append(found, object)
	}
	items := []any{}
	for _, object := range found {
		if secret, isSecret := object.(*corev1.Secret); isSecret && by == byTemplate {
			lend(c, secret)
		}
		content, err := kube.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		items = append(items, content.Object)
	}
	// An installer that asks by name makes its own gap of what it cannot use.
	if why := blindness(c, kind.GroupKind(), namespace, items, name == "" || len(items) == 0); why != "" && (by == byTemplate || name == "") {
		subject := strings.TrimRight(finding.Object{Kind: kind.Kind, Namespace: namespace, Name: name}.String(), "/ ")
		c.Gaps = append(c.Gaps, finding.Gap{What: by + subject, Why: why})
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
func lend(c *cluster.Cluster, secret *corev1.Secret) {
	c.Learn(secret)
	for _, value := range secret.Data {
		if utf8.Valid(value) {
			c.Scrubber().Lend(string(value))
		}
	}
}

// blindness says why the installer would see something else than these items, or "".
func blindness(c *cluster.Cluster, kind schema.GroupKind, namespace string, items []any, mayLackSome bool) string {
	if data, _ := json.Marshal(items); c.Redactor != nil && redact.In(data) {
		return "its values are redacted in the snapshot"
	}
	if mayLackSome {
		return c.Unlisted(kind, namespace)
	}
	return ""
}

// doubtRender softens the failure of a chart that looked something up in vain. Many charts refuse an upgrade
// if they do not find the passwords of the first install.
func (s *simulation) doubtRender() {
	i := slices.IndexFunc(s.cluster.Gaps, func(gap finding.Gap) bool { return strings.HasPrefix(gap.What, byTemplate) })
	for j, found := range s.result.Findings {
		if i >= 0 && found.Code == finding.ChartTemplateFailed {
			s.cluster.Gaps[i].Blocking = true
			s.result.Findings[j].Severity = finding.Warning
			s.result.Findings[j].Message += "; the cause may be " + s.cluster.Gaps[i].What + ", which could not be served"
		}
	}
}
