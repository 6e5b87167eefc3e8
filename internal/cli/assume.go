package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/render/source"
)

// assumeFlags name what is laid over a cluster.
type assumeFlags struct {
	paths []string
	azure azure.Options
}

func addAssumeFlags(cmd *cobra.Command) *assumeFlags {
	assume := &assumeFlags{}
	cmd.Flags().StringArrayVar(&assume.paths, "assume", nil, "what if: a file or folder of objects, or of Azure Policy assignments, laid over the cluster (repeatable)")
	assume.azure.AddFlags(cmd.Flags())
	assume.azure.CacheDir = source.CacheFolder()
	return assume
}

// assumptions are the content of --assume, in order.
type assumptions struct {
	objects []*manifest.Object
	// azureDocuments are assignments, definitions and ARM templates.
	azureDocuments []manifest.Document
	azure          azure.Options
	notes          []string
}

// read gives the namespace, if there is one, to built-in objects that need one and name none.
func (a *assumeFlags) read(stdin io.Reader, namespace string) (*assumptions, error) {
	assumed := &assumptions{azure: a.azure}
	for _, path := range a.paths {
		info, err := os.Stat(path)
		isFolder := err == nil && info.IsDir()
		reader := manifest.Reader{Foreign: func(document manifest.Document, why *manifest.ForeignError) error {
			switch {
			case azure.Recognises(document):
				assumed.azureDocuments = append(assumed.azureDocuments, document)
			case isFolder:
				assumed.notes = append(assumed.notes, why.Note())
			default:
				return why
			}
			return nil
		}}
		before := len(assumed.objects) + len(assumed.azureDocuments)
		keep := func(object *manifest.Object) error {
			placed, err := inNamespace(object, namespace)
			assumed.objects = append(assumed.objects, placed)
			return err
		}
		if path == "-" {
			err = reader.Read(manifest.StdinName, stdin, keep)
		} else {
			err = reader.ReadPath(path, nil, keep)
		}
		if err != nil {
			return nil, err
		}
		if len(assumed.objects)+len(assumed.azureDocuments) == before {
			return nil, fmt.Errorf("%s: there is no object or Azure Policy assignment to assume", path)
		}
	}
	return assumed, nil
}

// add lays later assumptions over these.
func (a *assumptions) add(later *assumptions) {
	a.objects, a.notes = append(a.objects, later.objects...), append(a.notes, later.notes...)
	a.azureDocuments = append(a.azureDocuments, later.azureDocuments...)
}

func inNamespace(object *manifest.Object, namespace string) (*manifest.Object, error) {
	if api, builtIn := kube.LookupBuiltIn(object.GVK); !builtIn || !api.Namespaced || object.Namespace != "" || namespace == "" {
		return object, nil
	}
	content, err := object.Unstructured()
	if err != nil {
		return nil, err
	}
	content.SetNamespace(namespace)
	return object.WithContent(content.Object)
}

// layOver puts the assumptions into a cluster, and returns the warnings about them.
func (a *assumptions) layOver(ctx context.Context, c *cluster.Cluster) ([]finding.Finding, error) {
	c.Notes = append(c.Notes, a.notes...)
	if err := addAll(c, a.objects); err != nil || len(a.azureDocuments) == 0 {
		return nil, err
	}
	installed, err := fix.PolicyObjects(c)
	if err != nil {
		return nil, err
	}
	resolved, err := azure.Resolve(ctx, a.azureDocuments, installed, a.azure)
	if err != nil {
		return nil, err
	}
	for _, object := range resolved.Replaced {
		c.Delete(object.GVK.GroupKind(), object.Namespace, object.Name)
	}
	c.Gaps = append(c.Gaps, resolved.Gaps...)
	return resolved.Findings, addAll(c, resolved.Objects)
}

func addAll(c *cluster.Cluster, objects []*manifest.Object) error {
	for _, object := range objects {
		c.Scrubber().Learn(object.JSON)
		c.Scrubber().PublicNames(object.JSON)
		if err := c.Add(object); err != nil {
			return err
		}
	}
	return nil
}
