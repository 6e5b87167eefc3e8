package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// predictPods returns what the profile's pods say that the instance makes.
func (i *Instance) predictPods() (predictions []*Prediction) {
	if len(i.Profile.Pods) == 0 {
		return nil
	}
	j := cmp.Or(i.set, BuiltIn()).Judge(i.view)
	for n := range i.Profile.Pods {
		pods := &i.Profile.Pods[n]
		owners, settings := []kube.Object{i.workload}, i
		if pods.For != nil {
			owners = nil
		}
		for _, kind := range pods.forKinds {
			isUnwatched := func(owner kube.Object) bool { return !i.watches(owner) }
			owners = append(owners, slices.DeleteFunc(i.view.objects(kind, ""), isUnwatched)...)
		}
		if !slices.Contains(pods.Component, mainComponent) {
			settings = append(j.instances(i.Profile, pods.Component...), nil)[0]
		}
		for _, owner := range owners {
			whole := &trial{Judge: j, operator: i.Profile, about: &pods.Circumstances, instance: settings, object: owner}
			items := whole.items()
			if why := whole.undecided(); why != nil && i.involves(cluster.ObjectOf(owner)) {
				i.failed("pods that "+i.Profile.Name+" makes", errors.New(why.why), true)
			}
			for _, t := range items {
				made, err := i.predictFrom(t, pods)
				if !t.touched && !i.involves(cluster.ObjectOf(owner)) {
					continue
				}
				i.failed("pods that "+i.Profile.Name+" makes", err, true)
				predictions = append(predictions, made...)
			}
		}
	}
	return predictions
}

func (i *Instance) predictFrom(t *trial, pods *Pods) (predictions []*Prediction, err error) {
	if holds, _, _ := t.holds(); holds == unknown && t.undecided() != nil {
		return nil, errors.New(t.undecided().why)
	} else if holds != yes {
		return nil, nil
	}
	r := reading{scope: t.scope()}
	content, doubt, count := r.object(pods.Object), r.text(pods.Doubt), r.number(pods.Count)
	if r.err != nil {
		return nil, r.err
	}
	p := &Prediction{Instance: i, Name: pods.Name, Owner: cluster.ObjectOf(t.object), Doubt: cmp.Or(i.Doubt(), doubt)}
	var made map[string]any
	// The copy keeps the changes out of the objects that the values are from.
	if err := kube.ConvertJSON(content, &made); err != nil {
		return nil, err
	}
	kind, _ := made["kind"].(string)
	for _, step := range []struct {
		pairs   Pairs
		combine func(target string, have, given any) (any, error)
	}{{pods.Copy, replaced}, {pods.Add, added}, {pods.Patch, patched}} {
		for _, copied := range step.pairs {
			given, err := t.typed(phrase{{choice: copied.sources}})
			if err == nil && given != nil {
				var changed any
				changed, err = update(made, targetKeys(kind, copied.key), func(have any) (any, error) {
					return step.combine(copied.key, have, given)
				})
				made, _ = changed.(map[string]any)
			}
			if err != nil {
				return nil, fmt.Errorf("%s (%s:%d): %w", copied.key, r.file, copied.value.line, err)
			}
			p.Drivers = append(p.Drivers, t.driver(copied, pods.Helm)...)
		}
	}
	if p.Drivers = append(p.Drivers, r.drivers(pods.Fields)...); r.err != nil {
		return nil, r.err
	}
	complete(made, kind, t.namespace())
	p.Unchanged = !i.isChanged(p.Owner) && (!t.touched || i.involves(p.Owner))
	numbers := []int{1}
	if p.First, p.Numbered = pods.First, pods.Count.isSet(); p.Numbered {
		if numbers, err = t.numbers(made, count); err != nil {
			return nil, err
		}
	}
	for _, number := range numbers {
		one, err := p.with(made, number, manifest.Source{File: r.file, Line: pods.Object.line})
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, one)
	}
	return predictions, nil
}

// targetKeys spells out pod and template.
func targetKeys(kind, target string) []string {
	switch keys := Path(target).Keys(); keys[0] {
	case "pod":
		return append(Path(kube.InTemplate(kind, "spec")).Keys(), keys[1:]...)
	case "template":
		return append(Path(kube.TemplatePath(kind)).Keys(), keys[1:]...)
	default:
		return keys
	}
}

// update changes in place each value that the keys lead to, and makes the maps that are missing on the way.
func update(node any, keys []string, change func(have any) (any, error)) (result any, err error) {
	if len(keys) == 0 {
		return change(node)
	}
	switch node := node.(type) {
	case []any:
		for n, item := range node {
			if !isSelector(keys[0]) && keys[0] != "*" {
				node[n], err = update(item, keys, change)
			} else if keys[0] == "*" || picks(keys[0], node, n) {
				node[n], err = update(item, keys[1:], change)
			}
			if err != nil {
				return nil, err
			}
		}
		return node, nil
	case map[string]any:
		if node[keys[0]], err = update(node[keys[0]], keys[1:], change); node[keys[0]] == nil {
			delete(node, keys[0])
		}
		return node, err
	}
	if slices.ContainsFunc(keys, isSelector) || slices.Contains(keys, "*") {
		return node, nil
	}
	return update(map[string]any{}, keys, change)
}

func replaced(_ string, _, given any) (any, error) { return asJSON(given) }

func added(_ string, have, given any) (any, error) {
	given, err := asJSON(given)
	entries, isMap := given.(map[string]any)
	items, isList := have.([]any)
	if own, _ := have.(map[string]any); isMap && !isList {
		return merge(own, entries), err
	} else if more, areMore := given.([]any); areMore {
		return slices.Concat(items, more), err
	}
	return append(items, given), err
}

func patched(target string, have, given any) (any, error) {
	if patches, isList := given.([]any); isList && strings.HasSuffix(target, "ontainers") {
		containers, _ := have.([]any)
		return patchContainers(containers, patches)
	}
	base, _ := have.(map[string]any)
	var patch map[string]any
	if kube.ConvertJSON(given, &patch) != nil {
		return nil, errors.New("a patch must be a map")
	}
	var shape any = corev1.PodTemplateSpec{}
	if target == "pod" {
		shape = corev1.PodSpec{}
	}
	result, err := strategicpatch.StrategicMergeMapPatch(merge(base, nil), withoutNulls(patch), shape)
	return map[string]any(result), err
}

// complete fills in what every such workload has.
func complete(content map[string]any, kind, namespace string) {
	made := unstructured.Unstructured{Object: content}
	made.SetAPIVersion(cmp.Or(made.GetAPIVersion(), strings.TrimPrefix(workloadKinds[kind].Group+"/v1", "/")))
	made.SetNamespace(cmp.Or(made.GetNamespace(), namespace))
	if !slices.Contains(serverKinds, kind) || len(Path("spec.selector").In(content)) > 0 {
		return
	}
	labels, _, _ := unstructured.NestedStringMap(content, "spec", "template", "metadata", "labels")
	if len(labels) == 0 {
		labels = map[string]string{"app": made.GetName()}
	}
	// What has another shape is refused when it is decoded.
	_ = unstructured.SetNestedStringMap(content, labels, "spec", "template", "metadata", "labels")
	_ = unstructured.SetNestedStringMap(content, labels, "spec", "selector", "matchLabels")
}

// driver tells from a pair which field of the owner drives a field of the pod.
func (t *trial) driver(copied *pair, helm string) []Driver {
	keys := slices.DeleteFunc(Path(copied.key).Keys(), func(key string) bool { return isSelector(key) || key == "*" })
	field := strings.Replace(strings.Join(keys[1:], "."), "initContainers", "containers", 1)
	if keys[0] == "claims" || slices.Contains(keys, "volumeClaimTemplates") || slices.Contains(keys, "volumeClaimTemplate") {
		field = "storage"
	} else if keys[0] != "pod" || field == "" {
		return nil
	}
	from := copied.sources.subjects[0]
	if at := slices.IndexFunc(copied.sources.subjects, func(s *subject) bool { return len(t.read(s).values) > 0 }); at >= 0 {
		from = copied.sources.subjects[at]
	}
	if from.word == "field" && !slices.ContainsFunc(from.keys, isSelector) {
		driver := Driver{Field: field, From: strings.Join(from.keys, ".")}
		if inSpec, isInSpec := strings.CutPrefix(driver.From, "spec."); isInSpec && helm != "" {
			driver.Value = strings.TrimLeft(helm+"."+inSpec, ".")
		}
		return []Driver{driver}
	} else if from.word == "item" && t.item != nil {
		return []Driver{{Field: field, Syntax: t.item.At.To(anys(from.keys)...).String() + " of " + t.item.holder.String()}}
	}
	return []Driver{{Field: field, Syntax: from.title()}}
}
