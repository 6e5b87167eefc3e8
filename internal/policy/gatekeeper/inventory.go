package gatekeeper

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/gatekeeper/v3/pkg/controller/config/process"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/policy/gatekeeper/reads"
)

// inventoryGaps is what is missing from the inventory that a program reads.
type inventoryGaps struct {
	// fatal says why no verdict can be given.
	fatal   error
	caveats []string
}

// inventory gathers data.inventory.
type inventory struct {
	settings *settings
	tree     map[string]any
	// otherVersion holds the kinds of which an object was met at a version that is not synced.
	otherVersion map[schema.GroupKind]bool
	readers      []*program
	// redacted holds a field of the inventory that a reader may need and a snapshot has redacted.
	redacted map[*program]string
}

func newInventory(s *settings, readers ...*program) *inventory {
	return &inventory{
		settings: s, tree: map[string]any{}, otherVersion: map[schema.GroupKind]bool{}, readers: readers, redacted: map[*program]string{},
	}
}

// kindsReadBy returns the synced kinds that can make a difference to a policy that reads the tree.
func (s *settings) kindsReadBy(tree *reads.Tree) []schema.GroupKind {
	var kinds []schema.GroupKind
	for _, synced := range s.synced {
		version := synced.GroupVersion().String()
		if !slices.Contains(kinds, synced.GroupKind()) &&
			(reaches(tree, "cluster", version, synced.Kind) || reaches(tree, "namespace", "*", version, synced.Kind)) {
			kinds = append(kinds, synced.GroupKind())
		}
	}
	return kinds
}

func reaches(tree *reads.Tree, path ...string) bool {
	switch {
	case tree == nil:
		return false
	case len(path) == 0 || tree.Held():
		return true
	case path[0] == "*":
		return reaches(tree.AnyMember(), path[1:]...)
	}
	return reaches(tree.Member(path[0]), path[1:]...)
}

// inventoryPath is where target.K8sValidationTarget puts an object.
func inventoryPath(head *unstructured.Unstructured) []string {
	path := []string{"cluster", head.GetAPIVersion(), head.GetKind(), head.GetName()}
	if namespace := head.GetNamespace(); namespace != "" {
		return append([]string{"namespace", namespace}, path[1:]...)
	}
	return path
}

// pruneForInventory cuts an object down to what is read of its place in the inventory.
func pruneForInventory(head *unstructured.Unstructured, document []byte, read *reads.Tree) []byte {
	for _, step := range inventoryPath(head) {
		if read = read.Member(step); read == nil {
			return []byte("{}")
		}
	}
	return read.Prune(nil, document)
}

func (i *inventory) add(head *unstructured.Unstructured, document []byte) error {
	if i.settings.excludes(process.Sync, head) {
		return nil
	}
	if kind := head.GroupVersionKind(); !slices.Contains(i.settings.synced, kind) {
		i.otherVersion[kind.GroupKind()] = true
		return nil
	}
	value, err := regoValue(document)
	if err != nil {
		return err
	}
	for _, p := range i.readers {
		if p.inventory != nil && i.redacted[p] == "" {
			i.redacted[p] = p.mentions().Needs(pruneForInventory(head, document, p.inventory))
		}
	}
	path := inventoryPath(head)
	parent := i.tree
	for _, step := range path[:len(path)-1] {
		child, found := parent[step].(map[string]any)
		if !found {
			child = map[string]any{}
			parent[step] = child
		}
		parent = child
	}
	parent[head.GetName()] = value
	return nil
}

// regoValue converts as the framework does, where every number passes through a float64.
func regoValue(document []byte) (ast.Value, error) {
	var decoded any
	if err := json.Unmarshal(document, &decoded); err != nil {
		return nil, err
	}
	return ast.InterfaceToValue(decoded)
}

func (i *inventory) publish(store storage.Store) error {
	value, err := ast.InterfaceToValue(i.tree)
	if err != nil {
		return err
	}
	return storage.WriteOne(context.Background(), store, storage.AddOp, storage.Path{"inventory"}, value)
}

func (i *inventory) inventoryGaps(p *program, known func(schema.GroupKind) bool) inventoryGaps {
	var missing inventoryGaps
	if p.inventory == nil {
		return missing
	}
	kinds := i.settings.kindsReadBy(p.inventory)
	if len(kinds) == 0 {
		caveat := "it reads Gatekeeper's inventory, but no Config or SyncSet syncs a kind that it looks for"
		missing.caveats = append(missing.caveats, caveat)
	}
	var unknown []string
	for _, kind := range kinds {
		if !known(kind) {
			unknown = append(unknown, kind.String())
		}
		if i.otherVersion[kind] {
			caveat := fmt.Sprintf("its inventory lacks the %s objects that were given at another version than the one synced", kind)
			missing.caveats = append(missing.caveats, caveat)
		}
	}
	if len(unknown) > 0 {
		missing.fatal = fmt.Errorf("it reads %s from Gatekeeper's inventory, and those objects are not known",
			strings.Join(unknown, " and "))
	} else if field := i.redacted[p]; field != "" {
		missing.fatal = redactedError(field + " of an object in the inventory")
	}
	return missing
}

// learnSynced shows the scrubber what a template may quote of an object in the inventory, which is no more than it reads.
func (e *Engine) learnSynced(kind schema.GroupKind, whole, pruned []byte) {
	readsData := gjson.GetBytes(pruned, "data").Exists() || gjson.GetBytes(pruned, "stringData").Exists()
	if kind == (schema.GroupKind{Kind: "Secret"}) && readsData {
		// What is pruned may not say that it is a Secret.
		pruned = whole
	}
	e.cluster.Scrubber.Learn(pruned)
}

// loadInventory gives the store the cluster's present objects of the kinds that a program reads.
func (e *Engine) loadInventory(p *program) (inventoryGaps, error) {
	if p.inventory == nil {
		return inventoryGaps{}, nil
	}
	gathered, known := newInventory(e.currentSettings(), p), map[schema.GroupKind]bool{}
	for _, kind := range gathered.settings.kindsReadBy(p.inventory) {
		var objects []*unstructured.Unstructured
		objects, known[kind] = e.cluster.List(kind)
		for _, object := range objects {
			document, err := json.Marshal(object.Object)
			if err == nil {
				err = gathered.add(object, document)
			}
			if err != nil {
				return inventoryGaps{}, err
			}
			e.learnSynced(kind, document, pruneForInventory(object, document, p.inventory))
		}
	}
	return gathered.inventoryGaps(p, func(kind schema.GroupKind) bool { return known[kind] }), gathered.publish(e.store)
}
