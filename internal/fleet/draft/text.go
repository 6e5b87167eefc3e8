package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/willrun/willrun/internal/config"
)

var (
	plainScalar = regexp.MustCompile(`^[A-Za-z][\w./@-]*(://[\w./@-]+)?$`)
	otherTypes  = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

// scalar writes a text so that YAML reads it back as that text, on one line.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !slices.Contains(otherTypes, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

func list(texts []string) string {
	scalars := make([]string, len(texts))
	for i, text := range texts {
		scalars[i] = scalar(text)
	}
	return "[" + strings.Join(scalars, ", ") + "]"
}

type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

// Text returns the file. What cannot be known is there as a comment, to fill in.
func (d *Draft) Text() string {
	p := &page{}
	p.line("# What a bare `willrun check` checks. `willrun init --schema` describes every key.")
	p.line("version: %d", config.Version)
	d.writeClusters(p)
	d.writeInputs(p)
	if len(d.remotes)+len(d.ownURLs) > 0 {
		p.line("\n# To check with --offline what has never been fetched, take its charts from a folder.\nsources:")
	}
	for _, url := range d.ownURLs {
		p.line("  - {url: %s, path: .} # a guess", scalar(url))
	}
	for _, remote := range d.remotes {
		p.line("  # - {url: %s, path: charts}", scalar(remote))
	}
	if len(d.webhooks) > 0 {
		p.line("\n# A snapshot cannot call these webhooks. Name those that you know to admit your objects.\ntrustedWebhooks:")
	}
	for _, webhook := range slices.Sorted(slices.Values(d.webhooks)) {
		p.line("  # - name: %s", scalar(webhook))
	}
	p.line("%s", examples)
	return p.String()
}

func (d *Draft) writeClusters(p *page) {
	p.line("\nclusters:")
	if len(d.Clusters) == 0 {
		p.line("  # - {name: prod, snapshot: snapshots/prod.yaml.gz}")
	}
	for _, c := range d.Clusters {
		p.line("  - name: %s", scalar(c.Name))
		if c.Snapshot != "" {
			p.line("    snapshot: %s", scalar(c.Snapshot))
		}
		if c.Context != "" {
			p.line("    context: %s", scalar(c.Context))
		}
		if strings.Contains(c.destination, "://") {
			p.line("    argocd: {server: %s}", scalar(c.destination))
		} else if c.destination != "" {
			p.line("    argocd: {name: %s}", scalar(c.destination))
		}
	}
}

func (d *Draft) writeInputs(p *page) {
	p.line("\ninputs:")
	if len(d.inputs)+len(d.asides) == 0 {
		p.line("  # - {path: charts/agent, namespace: monitoring, values: [values.yaml]}")
	}
	for _, one := range d.inputs {
		if d.goesNowhere(one) {
			p.line("  # - {path: %s, clusters: %s}", scalar(one.path), list([]string{one.variant}))
			continue
		}
		p.line("  - path: %s", scalar(one.path))
		if one.values != "" {
			p.line("    values: %s", list([]string{one.values}))
		}
		if one.chart.Namespace != "" {
			p.line("    namespace: %s\n    createNamespace: true", one.chart.Namespace)
		}
		if one.chart.LacksDependencies {
			p.line("    dependencyUpdate: true")
		}
		switch {
		case one.guessed:
			p.line("    clusters: %s # a guess", list(one.clusters))
		case len(one.clusters) > 0:
			p.line("    clusters: %s", list(one.clusters))
		case one.variant != "":
			p.line("    clusters: %s", list([]string{one.variant}))
		}
	}
	for _, one := range d.asides {
		p.line("  # - path: %s # %s", scalar(one.path), one.why)
	}
}

const examples = `
# Each entry below may have clusters: [NAME, ...], where * stands for any text.
ignore:
  # - code: pod-security-violated
  #   object: {kind: DaemonSet, namespace: monitoring, name: node-exporter}
  #   reason: It moves to a privileged namespace next month.
  #   expires: "2099-12-31"

everyNode:
  # - {namespace: logging, name: fluent-bit, nodes: kubernetes.io/os=linux}

# Pools that have no node today.
nodePools:
  # - name: gpu
  #   labels: {pool: gpu}
  #   taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
  #   allocatable: {cpu: 8, memory: 30Gi, nvidia.com/gpu: 1}

apiServer:
  # - podSecurity: {defaults: {enforce: baseline}, exemptions: {namespaces: [kube-system]}}`
