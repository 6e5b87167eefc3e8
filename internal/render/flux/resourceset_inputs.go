package flux

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/adler32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

var providerKind = schema.GroupKind{Group: resourceSetKind.Group, Kind: "ResourceSetInputProvider"}

// mostPermutations is Flux Operator's own limit.
const mostPermutations = 10_000

type setInputs struct {
	InputsFrom []struct {
		Name     string                `json:"name"`
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"inputsFrom"`
	InputStrategy struct {
		Name                  string `json:"name"`
		IncludeEmptyProviders bool   `json:"includeEmptyProviders"`
	} `json:"inputStrategy"`
}

// combineInputs gives the sets that the templates are filled with: the resource's own, then each provider's by name.
func (r *reconciler) combineInputs(spec setInputs) ([]map[string]any, error) {
	providers, err := r.providers(spec)
	if err != nil {
		return nil, err
	}
	var flat []map[string]any
	permuted, ids := []map[string]any{{}}, []string{""}
	for _, provider := range slices.Insert(providers, 0, r.resource.Object) {
		sets, err := r.inputsOf(provider)
		if err != nil {
			return nil, err
		}
		flat = append(flat, sets...)
		if spec.InputStrategy.Name != "Permute" || len(sets) == 0 && !spec.InputStrategy.IncludeEmptyProviders {
			continue
		}
		if len(permuted)*len(sets) > mostPermutations {
			return nil, r.resource.Invalid("spec.inputStrategy", "its inputs have more than %d permutations", mostPermutations)
		}
		permuted, ids = permute(permuted, ids, templateKey(provider.Name), sets)
	}
	if spec.InputStrategy.Name != "Permute" || len(flat) == 0 {
		return flat, nil
	}
	for i, set := range permuted {
		set["id"] = checksum(strings.TrimPrefix(ids[i], "/"))
	}
	return permuted, nil
}

func permute(sofar []map[string]any, ids []string, key string, sets []map[string]any) (permuted []map[string]any, longer []string) {
	for i, earlier := range sofar {
		for j, set := range sets {
			next := maps.Clone(earlier)
			next[key] = set
			permuted, longer = append(permuted, next), append(longer, fmt.Sprintf("%s/%s=%d", ids[i], key, j))
		}
	}
	return permuted, longer
}

func checksum(text string) string { return fmt.Sprint(adler32.Checksum([]byte(text))) }

var nameWord = regexp.MustCompile(`[a-z0-9]+`)

// templateKey makes a provider's name a key that a template can follow: my-apps is my_apps.
func templateKey(name string) string {
	return strings.Join(nameWord.FindAllString(strings.ToLower(name), -1), "_")
}

func (r *reconciler) providers(spec setInputs) ([]*manifest.Object, error) {
	cluster, namespace := r.env.Cluster, r.resource.Key.Namespace
	version := cluster.ServedVersion(providerKind)
	isListed := version == "" || cluster.Lists(version, providerKind.Kind, namespace)
	byName := map[string]*manifest.Object{}
	for i, from := range spec.InputsFrom {
		field, key := install.Indexed("spec.inputsFrom", i), install.NewKey(providerKind, namespace, from.Name)
		if from.Name != "" {
			if byName[from.Name] = cluster.Find(key); byName[from.Name] != nil {
				continue
			}
			if r.resource.Await(key); version != "" && isListed && len(r.env.Out.Unseen) == 0 {
				return nil, r.refuseMissing(field, finding.Reference{Object: key.Object()}, key.String()+" does not exist")
			}
			return nil, install.CannotCheck(finding.ValueUnknown, key.String(), "it is neither among the inputs nor known in the cluster")
		}
		selector, err := metav1.LabelSelectorAsSelector(from.Selector)
		if err != nil || from.Selector == nil {
			return nil, r.resource.Invalid(field, "%s needs a name or a valid selector", field)
		}
		matched := false
		for _, provider := range cluster.All(providerKind, namespace) {
			if content, err := provider.Unstructured(); err == nil && selector.Matches(labels.Set(content.GetLabels())) {
				byName[provider.Name], matched = provider, true
			}
		}
		if r.resource.Empty = !matched; !matched && (!isListed || version == "") {
			return nil, install.CannotCheck(finding.ValueUnknown, field,
				"it selects no provider of the inputs, and the cluster's are not known")
		}
	}
	var providers []*manifest.Object
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		providers = append(providers, byName[name])
	}
	return providers, nil
}

// inputsOf returns the sets of the ResourceSet itself, of a Static provider, or those that another has last exported.
func (r *reconciler) inputsOf(provider *manifest.Object) (sets []map[string]any, err error) {
	key := install.KeyOf(provider, r.resource.Key.Namespace)
	written, live := gjson.GetBytes(provider.JSON, "spec.inputs").Raw, []byte(nil)
	if key.GroupKind == providerKind {
		if held := r.env.Cluster.Live(key); held != nil {
			live = held.JSON
		}
		written = gjson.GetBytes(live, "status.exportedInputs").Raw
		if gjson.GetBytes(provider.JSON, "spec.type").Str == "Static" {
			written = "[" + cmp.Or(gjson.GetBytes(provider.JSON, "spec.defaultValues").Raw, "{}") + "]"
		} else if written == "" {
			return nil, install.CannotCheck(finding.ValueUnknown, key.String(),
				"it asks an outside service, and has exported no inputs yet")
		}
	}
	if written == "" {
		return nil, nil
	} else if key.GroupKind == providerKind && redact.Is(written) {
		return nil, install.CannotCheck(finding.ValueUnknown, key.String(), "its inputs are not in the snapshot")
	} else if json.Unmarshal([]byte(written), &sets) != nil ||
		slices.ContainsFunc(sets, func(set map[string]any) bool { return set == nil }) {
		return nil, r.resource.Invalid("spec.inputs", "the inputs of %s must be a list of mappings", key)
	}
	for _, set := range sets {
		set["provider"] = map[string]any{
			"apiVersion": provider.GVK.GroupVersion().String(), "kind": key.Kind, "name": key.Name, "namespace": key.Namespace,
		}
		if set["id"] == nil && key.GroupKind == providerKind {
			// It is the checksum of the provider's UID. For a new provider, any other of that form will do.
			set["id"] = checksum(key.String())
			if id := gjson.GetBytes(live, "status.exportedInputs.0.id").Str; id != "" && !redact.Is(id) {
				set["id"] = id
			}
		}
	}
	return sets, nil
}
