package main

import (
	"strings"

	"sigs.k8s.io/yaml"
)

const (
	description = `Follows a Helm chart, a kustomization, an Argo CD or Flux resource or plain
YAML to the pods that a policy would refuse, a taint would strand or no node
has room for, and proposes the smallest fix. It changes no cluster.
`
	caveats = `For completion, link kubectl-willrun to the name kubectl_complete-willrun
in a folder on your PATH.
`
)

func (r release) krewManifest(archives []archive) ([]byte, error) {
	type fields = map[string]any
	var platforms []fields
	for _, a := range archives {
		platforms = append(platforms, fields{
			"selector": fields{"matchLabels": fields{"os": a.os, "arch": a.arch}},
			"uri":      strings.TrimSuffix(r.url, "/") + "/" + a.name,
			"sha256":   a.sha256,
			"files":    []fields{{"from": a.top + "/*", "to": "."}},
			"bin":      a.executable,
		})
	}
	return yaml.Marshal(fields{
		"apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
		"kind":       "Plugin",
		"metadata":   fields{"name": "willrun"},
		"spec": fields{
			"version":          r.version,
			"homepage":         "https://github.com/willrun/willrun",
			"shortDescription": "Say whether an add-on will run, and why not",
			"description":      description,
			"caveats":          caveats,
			"platforms":        platforms,
		},
	})
}
