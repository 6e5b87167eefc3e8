package target

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
)

// Assumptions are what --assume lays over a cluster, in order.
type Assumptions struct {
	Objects []*manifest.Object
	// AzureDocuments are assignments, definitions and ARM templates. Azure says where what they refer to is found.
	AzureDocuments []manifest.Document
	Azure          azure.Options
	// Notes name the documents of a folder that were passed over.
	Notes []string
}

// Read adds files and folders, or stdin for "-". Built-in objects that need a namespace and name none get the one given.
func (a *Assumptions) Read(paths []string, stdin io.Reader, namespace string) error {
	for _, path := range paths {
		before := len(a.Objects) + len(a.AzureDocuments)
		if err := a.readPath(path, stdin, namespace); err != nil {
			return err
		}
		if len(a.Objects)+len(a.AzureDocuments) == before {
			return fmt.Errorf("%s: there is no object or Azure Policy assignment to assume", path)
		}
	}
	return nil
}

func (a *Assumptions) readPath(path string, stdin io.Reader, namespace string) error {
	info, err := os.Stat(path)
	isFolder := err == nil && info.IsDir()
	reader := manifest.Reader{Foreign: func(document manifest.Document, why *manifest.ForeignError) error {
		switch {
		case azure.Recognises(document):
			a.AzureDocuments = append(a.AzureDocuments, document)
		case isFolder:
			a.Notes = append(a.Notes, why.Note())
		default:
			return why
		}
		return nil
	}}
	keep := func(object *manifest.Object) error {
		placed, err := inNamespace(object, namespace)
		a.Objects = append(a.Objects, placed)
		return err
	}
	if path == "-" {
		return reader.Read(manifest.StdinName, stdin, keep)
	}
	return reader.ReadPath(path, nil, keep)
}

// Add lays later assumptions over these.
func (a *Assumptions) Add(later Assumptions) {
	a.Objects = slices.Concat(a.Objects, later.Objects)
	a.AzureDocuments = slices.Concat(a.AzureDocuments, later.AzureDocuments)
	a.Notes = slices.Concat(a.Notes, later.Notes)
}

func inNamespace(object *manifest.Object, namespace string) (*manifest.Object, error) {
	api, builtIn := kube.LookupBuiltIn(object.GVK)
	if !builtIn || !api.Namespaced || object.Namespace != "" || namespace == "" {
		return object, nil
	}
	content, err := object.Unstructured()
	if err != nil {
		return nil, err
	}
	content.SetNamespace(namespace)
	return object.WithContent(content.Object)
}

// Assume lays more over the cluster. Azure's documents are resolved together with those that the user has assumed.
func (t *Target) Assume(ctx context.Context, objects []*manifest.Object, azureDocuments []manifest.Document) error {
	more := Assumptions{Objects: objects, Azure: t.Assumptions.Azure}
	if len(azureDocuments) > 0 {
		more.AzureDocuments = slices.Concat(t.Assumptions.AzureDocuments, azureDocuments)
	}
	_, err := t.layOver(ctx, more)
	return err
}

// layOver puts assumptions into the cluster, and returns the warnings about them.
func (t *Target) layOver(ctx context.Context, assumed Assumptions) ([]finding.Finding, error) {
	t.Surroundings.Notes = append(t.Surroundings.Notes, assumed.Notes...)
	if err := t.add(assumed.Objects); err != nil || len(assumed.AzureDocuments) == 0 {
		return nil, err
	}
	installed, err := GatekeeperObjects(t.Cluster)
	if err != nil {
		return nil, err
	}
	resolved, err := azure.Resolve(ctx, assumed.AzureDocuments, installed, assumed.Azure)
	if err != nil {
		return nil, err
	}
	for _, object := range resolved.Replaced {
		t.Cluster.Delete(object.GVK.GroupKind(), object.Namespace, object.Name)
	}
	t.Surroundings.Gaps = append(t.Surroundings.Gaps, resolved.Gaps...)
	return resolved.Findings, t.add(resolved.Objects)
}

func (t *Target) add(objects []*manifest.Object) error {
	for _, object := range objects {
		t.Surroundings.Scrubber.Learn(object.JSON)
		t.Surroundings.Scrubber.PublicNames(object.JSON)
		if err := t.Cluster.Add(object); err != nil {
			return err
		}
	}
	return nil
}

// GatekeeperObjects returns a cluster's templates, constraints and other Gatekeeper objects, as Azure's resolver takes them.
func GatekeeperObjects(c *cluster.Cluster) ([]*manifest.Object, error) {
	var objects []*manifest.Object
	for _, kind := range c.Kinds() {
		if !gatekeeper.Owns(kind) {
			continue
		}
		for _, held := range c.List(kind, "") {
			content, err := kube.ToUnstructured(held)
			if err != nil {
				return nil, err
			}
			object, err := manifest.FromContent(content.Object, manifest.Source{File: c.Name})
			if err != nil {
				return nil, err
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}
