package render

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
)

// shortestSecret keeps words such as "1" and "true" from being taken out of every message.
const shortestSecret = 5

func (r *renderer) keepSecret(value string) {
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	forms := redact.Forms(value)
	value = strings.TrimSpace(value)
	// A name that the installer shows anyway is no secret, and the report could not be read without it.
	public := value == "false" || value == r.queue.current.key.name || r.known[coreKey("Namespace", "", value)] != nil || value == r.queue.current.key.namespace
	if len(value) < shortestSecret || public {
		return
	}
	// Charts encode values, and change their letter case to make names of them.
	for _, form := range forms {
		r.plan.secrets = append(r.plan.secrets, form, strings.ToLower(form), strings.ToUpper(form))
	}
	r.plan.secrets = slices.Compact(slices.Sorted(slices.Values(append(r.plan.secrets, encoded))))
}

func (r *renderer) keepSecretsIn(value any) {
	switch value := value.(type) {
	case string:
		r.keepSecret(value)
	case int64:
		r.keepSecret(strconv.FormatInt(value, 10))
	case float64:
		// A template prints a large number with an exponent, and the API server without.
		if plain := strconv.FormatFloat(value, 'f', -1, 64); len(plain) >= shortestSecret {
			r.keepSecret(plain)
			r.keepSecret(strconv.FormatFloat(value, 'g', -1, 64))
		}
	case []any:
		for _, item := range value {
			r.keepSecretsIn(item)
		}
	case map[string]any:
		for _, child := range value {
			r.keepSecretsIn(child)
		}
	}
}

// Conceal takes out of a result the values that Flux copied from Secrets into other objects, where the API
// server or a policy may have quoted them.
func (p *Plan) Conceal(result *finding.Cluster) {
	result.Reword(p.Hide)
	hideObject := func(object *finding.Object) {
		object.Name, object.Namespace = p.Hide(object.Name), p.Hide(object.Namespace)
	}
	for i := range result.Findings {
		result.Findings[i].Field = p.Hide(result.Findings[i].Field)
		hideObject(&result.Findings[i].Object)
	}
	for i := range result.Workloads {
		hideObject(&result.Workloads[i].Object)
	}
}

// PublicNames are those that no template has chosen: of the releases, their namespaces and the source files.
func (p *Plan) PublicNames() (names []string) {
	for _, step := range p.Steps {
		if names = append(names, step.Namespace); step.Release != nil {
			names = append(names, step.Release.Name)
		}
		for _, object := range step.Objects {
			names = append(names, object.Source.File)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

const hiddenMark = "(hidden)"

// Hide takes those values out of a text.
func (p *Plan) Hide(text string) string { return redact.Hide(text, hiddenMark, p.secrets) }

// secretHider returns a function that takes the values of Secrets out of a message that Helm or a chart wrote.
func secretHider(layers []valueLayer) func(string) string {
	var secrets []string
	var collect func(any)
	collect = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, child := range value {
				collect(child)
			}
		case []any:
			for _, child := range value {
				collect(child)
			}
		case string:
			secrets = append(secrets, redact.Forms(value)...)
		case float64:
			secrets = append(secrets, strconv.FormatFloat(value, 'f', -1, 64))
		case int64:
			secrets = append(secrets, strconv.FormatInt(value, 10))
		}
	}
	for _, layer := range layers {
		if layer.origin.secret {
			own, _ := layer.over(map[string]any{})
			collect(own)
		}
	}
	return func(text string) string { return redact.Hide(text, hiddenMark, secrets) }
}
