// Package draft writes a first configuration from what a repository and its clusters' snapshots show.
package draft

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/layout"
	"github.com/willrun/willrun/internal/render/source"
)

// Cluster is one of the draft's.
type Cluster struct {
	Name, Snapshot, Context string
	// destination is the name or server by which Applications go there, if that is not its name.
	destination string
}

// Draft is a configuration for a person to go through.
type Draft struct {
	Clusters []Cluster
	// Doubts say what the person should look at first.
	Doubts []string

	inputs            []*input
	remotes, webhooks []string
	// ownURLs are taken to mean this repository.
	ownURLs []string
	// asides are offered as comments.
	asides []aside
}

// Make drafts the configuration of the current folder. With no snapshot and no context, it takes the snapshots that it finds.
func Make(snapshots, contexts []string) (*Draft, error) {
	const top = "."
	snapshots = slices.Clone(snapshots)
	for i, path := range snapshots {
		snapshots[i] = fromHere(path)
	}
	r, err := layout.Scan(top, snapshots)
	if err != nil {
		return nil, err
	}
	if len(snapshots)+len(contexts) == 0 {
		snapshots = r.Snapshots
	}
	d := &Draft{}
	for i, path := range snapshots {
		if slices.Index(snapshots, path) < i {
			continue
		} else if err := d.addSnapshot(path); err != nil {
			return nil, err
		}
	}
	for _, context := range contexts {
		d.addContext(context)
	}
	for _, remote := range r.Remotes {
		d.remotes = append(d.remotes, source.Redact(remote))
	}
	d.inputs = pair(top, r, d.chooseEntries(r), d.Clusters)
	d.doubtInputs(r)
	d.doubtLeftOut(r)
	d.findOwnRepository(r)
	d.placeDestinations(r.Destinations)
	return d, nil
}

// fromHere spells a path as the configuration will, so that it holds in another checkout.
func fromHere(path string) string {
	here, _ := filepath.Abs(".")
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	return filepath.ToSlash(filepath.Clean(path))
}

func (d *Draft) addSnapshot(path string) error {
	var reader snapshot.Reader
	err := reader.ReadPath(path, nil, func(*manifest.ForeignError) {}, func(object *manifest.Object) error {
		if strings.HasSuffix(object.GVK.Kind, "WebhookConfiguration") {
			for _, name := range gjson.GetBytes(object.JSON, "webhooks.#.name").Array() {
				// The policy engines' own are evaluated, and need no trust.
				if !strings.HasSuffix(name.Str, ".gatekeeper.sh") && !strings.Contains(name.Str, "kyverno") {
					d.webhooks = appendNew(d.webhooks, name.Str)
				}
			}
		}
		return nil
	})
	one := Cluster{Name: cluster.NameOf(path), Snapshot: path}
	if d.has(one.Name) {
		one.Name = path
	}
	if reader.Header != nil {
		one.Context = reader.Header.Metadata.Name
	}
	d.Clusters = append(d.Clusters, one)
	return err
}

func (d *Draft) has(name string) bool {
	return slices.ContainsFunc(d.Clusters, func(c Cluster) bool { return c.Name == name })
}

func (d *Draft) addContext(context string) {
	if i := slices.IndexFunc(d.Clusters, func(c Cluster) bool { return c.Context == context || c.Name == context }); i >= 0 {
		d.Clusters[i].Context = context
	} else {
		d.Clusters = append(d.Clusters, Cluster{Name: context, Context: context})
	}
}

func (d *Draft) doubt(format string, args ...any) {
	d.Doubts = append(d.Doubts, fmt.Sprintf(format, args...))
}

// Inputs counts those that go somewhere.
func (d *Draft) Inputs() int {
	return len(slices.DeleteFunc(slices.Clone(d.inputs), d.goesNowhere))
}

func (d *Draft) goesNowhere(one *input) bool {
	return one.variant != "" && len(one.clusters) == 0 && len(d.Clusters) > 0
}

func (d *Draft) doubtInputs(r *layout.Repository) {
	if len(d.Clusters) == 0 {
		d.doubt("No snapshot was found. Take some with `willrun snapshot --all-contexts snapshots`, and draft again with --force.")
	}
	if len(d.inputs)+len(r.Helmfiles) == 0 {
		d.doubt("No chart, kustomization, manifest, Application or Flux Kustomization was found.")
	}
	for _, one := range d.inputs {
		if one.guessed {
			d.doubt("No cluster is named like %s. That it goes to %s is a guess.", one.path, strings.Join(one.clusters, ", "))
		} else if d.goesNowhere(one) {
			d.doubt("No cluster is named like %s, so it is commented out.", one.path)
		}
	}
	for _, c := range d.Clusters {
		if len(d.inputs) > 0 && !slices.ContainsFunc(d.inputs, func(one *input) bool {
			return one.variant == "" && one.clusters == nil || slices.Contains(one.clusters, c.Name)
		}) {
			d.doubt("No input is named like the cluster %s, so it gets none.", c.Name)
		}
	}
}

// placeDestinations finds the cluster that each of Argo CD's destinations is.
func (d *Draft) placeDestinations(destinations []string) {
	remote := slices.DeleteFunc(slices.Clone(destinations), func(destination string) bool {
		return destination == appset.InClusterName || strings.HasPrefix(destination, appset.InClusterServer)
	})
	open := slices.DeleteFunc(slices.Clone(remote), d.has)
	for i, c := range d.Clusters {
		if slices.Contains(remote, c.Name) {
			continue
		}
		closest := c.closest(open)
		rivalled := slices.ContainsFunc(d.Clusters, func(other Cluster) bool {
			own := max(layout.Likeness(closest, c.Name), layout.Likeness(closest, c.Context))
			return other.Name != c.Name && layout.Likeness(closest, other.Name) >= own
		})
		if closest != "" && !rivalled {
			d.Clusters[i].destination = source.Redact(closest)
			open = slices.DeleteFunc(open, func(other string) bool { return other == closest })
		}
	}
	for _, destination := range open {
		d.doubt("Applications go to %s. Say which cluster that is, with its argocd.", source.Redact(destination))
	}
	if len(remote) > 0 && len(remote) < len(destinations) {
		d.doubt("Applications go to Argo CD's own cluster too. Give that one `argocd: {name: in-cluster}`.")
	}
}

func appendNew(texts []string, text string) []string {
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}
