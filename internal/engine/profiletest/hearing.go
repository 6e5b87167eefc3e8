package profiletest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/simulate"
	"github.com/willrun/willrun/internal/yamledit"
)

// hearing is one situation of one example.
type hearing struct {
	*scene
	profiles *profile.Set
	rule     string
	table    func() redact.Table
}

func nameOf(content object) finding.Object {
	whole := unstructured.Unstructured{Object: content}
	return finding.Object{Kind: whole.GetKind(), Namespace: whole.GetNamespace(), Name: whole.GetName()}
}

func written(content object) (*manifest.Object, error) {
	return manifest.FromContent(content, manifest.Source{File: "the example"})
}

func (h *hearing) cluster(installed []object) (*cluster.Cluster, error) {
	c := cluster.New("example")
	release, err := version.ParseGeneric(h.version)
	if err != nil {
		return nil, fmt.Errorf("kubernetes: %w", err)
	}
	c.HandWritten, c.Version = true, release
	for _, content := range installed {
		one, err := written(content)
		if err == nil {
			err = c.Add(one)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

// judge asks only the plain rules. With isInstalled, it judges the input's objects as why does.
func (h *hearing) judge(installed, input []object, isInstalled bool) (got verdict, err error) {
	c, err := h.cluster(installed)
	if err != nil {
		return got, err
	}
	view, contents := profile.NewView(c, nil), map[finding.Object]object{}
	var objects []kube.Object
	for _, content := range input {
		one, err := written(content)
		if err != nil {
			return got, err
		}
		decoded, err := cluster.Decode(one)
		if err != nil {
			return got, err
		}
		if contents[nameOf(content)], _ = yamledit.Plain(content).(object); !isInstalled {
			view.Send(decoded, c.Get(kube.KindOf(decoded), decoded.GetNamespace(), decoded.GetName()))
		}
		c.Put(decoded)
		objects = append(objects, decoded)
	}
	view.Written = func(name finding.Object) object { return contents[name] }
	view.Values = func(_ finding.Object, key string) (any, bool) { return h.values[key], h.values != nil && !isInstalled }
	judge := h.profiles.Judge(view)
	rulings := judge.Input()
	if isInstalled {
		rulings = judge.Installed(objects)
	}
	for _, ruling := range rulings {
		if ruling.Rule == h.rule {
			got.findings = append(got.findings, ruling.Finding)
		}
	}
	got.gaps = judge.Gaps
	return got, nil
}

// onSnapshots holds the rule against what a snapshot keeps: of the cluster, and of the cluster with the input installed.
func (h *hearing) onSnapshots(rule *profile.AddonRule) error {
	for _, isInstalled := range []bool{false, true} {
		want, err := h.judge(h.installed, h.input, isInstalled)
		if err != nil {
			return err
		}
		installed, err := h.redacted(h.installed)
		input := h.input
		if isInstalled && err == nil {
			input, err = h.redacted(slices.Concat(h.installed, h.input))
			installed, input = input[:len(h.installed)], input[len(h.installed):]
		}
		if err != nil {
			return err
		}
		got, err := h.judge(installed, input, isInstalled)
		// No snapshot keeps a credential or a whole file, and the gap says so. A sensitive rule is silent.
		isExcused := rule.Sensitive || slices.ContainsFunc(got.gaps, func(gap finding.Gap) bool { return gap.Code != finding.Redacted })
		if err != nil {
			return err
		} else if len(got.findings) > len(want.findings) || len(got.findings) < len(want.findings) && !isExcused {
			return fmt.Errorf("on a snapshot it gives another result, so something that it reads is not kept: %s", got)
		}
	}
	return nil
}

func (h *hearing) redacted(objects []object) (all []object, err error) {
	all = make([]object, len(objects))
	c, err := h.cluster(objects)
	if err != nil {
		return all, err
	}
	reads, annotations := h.profiles.KeptOf(c)
	keep, redactor := redact.Keep{Table: slices.Concat(h.table(), redact.Compile(reads...))}, &redact.Redactor{}
	for i, content := range objects {
		if err := kube.ConvertJSON(content, &all[i]); err != nil {
			return all, err
		}
		name := nameOf(content)
		if name.Kind != "CustomResourceDefinition" {
			redactor.Object(all[i], keep)
		}
		for key, excerpt := range annotations[name] {
			all[i] = overlay(all[i], object{"metadata": object{"annotations": object{key: excerpt}}})
		}
	}
	return all, nil
}

// mends makes the change of each finding in turn, after which there may be none.
func (h *hearing) mends(rule *profile.AddonRule, got verdict) (err error) {
	input := slices.Clone(h.input)
	for range got.findings {
		if !rule.Fix.IsSet() || got.findings == nil {
			return nil
		}
		edit := got.findings[0].Edit
		if edit == nil {
			return errors.New("its fix cannot be made: it must change one object of the input, and no Secret or file that is not YAML")
		}
		at := slices.IndexFunc(input, func(content object) bool { return nameOf(content) == edit.Object })
		content := yamledit.Plain(input[at])
		for _, field := range edit.Fields {
			if content, err = yamledit.Set(field.Path, field.Value).On(content); err != nil {
				return err
			}
		}
		input[at], _ = content.(object)
		if got, err = h.judge(h.installed, input, false); err != nil {
			return err
		}
	}
	if got.findings != nil {
		return fmt.Errorf("after its fix it still gives %s", got)
	}
	return nil
}

// check runs a whole check, on a cluster that has a default storage class unless the situation has a class of its own.
func (h *hearing) check(ctx context.Context, pods string) (got verdict, err error) {
	installed, step := h.installed, install.Step{Namespace: "default"}
	if !slices.ContainsFunc(slices.Concat(installed, h.input), func(content object) bool { return content["kind"] == "StorageClass" }) {
		installed = append(slices.Clip(installed), object{
			"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "example.com/local",
			"volumeBindingMode": "WaitForFirstConsumer",
			"metadata":          object{"name": "standard", "annotations": object{"storageclass.kubernetes.io/is-default-class": "true"}},
		})
	}
	c, err := h.cluster(installed)
	if err != nil {
		return got, err
	}
	for _, content := range h.input {
		one, err := written(content)
		if err != nil {
			return got, err
		} else if step.Objects = append(step.Objects, one); one.Namespace != "" {
			c.FillNamespace(one.Namespace)
		}
	}
	c.FillIn()
	check, err := (&engine.Engine{Profiles: h.profiles}).Check(ctx, &target.Target{Cluster: c}, engine.Request{Steps: []install.Step{step}})
	if err != nil {
		return got, err
	}
	for _, found := range check.Result.Findings {
		isAbout := func(p simulate.Predicted) bool { return p.Name == pods && p.Summary.Object == found.Object }
		// The scheduler names a platform's rule only among its reasons.
		isRule := found.Rule == h.rule || found.Code == finding.PlatformRule && strings.Contains(found.Message, "rule "+h.rule+")")
		if pods == "" && isRule || pods != "" && found.Severity != finding.Info && slices.ContainsFunc(check.Predicted, isAbout) {
			got.findings = append(got.findings, found)
		} else if found.IsError() && found.Stage == finding.Apply {
			got.gaps = append(got.gaps, finding.Gap{What: found.Object.String(), Why: found.Message})
		}
	}
	for _, gap := range check.Result.Gaps {
		if gap.Code == finding.ProfileUndecided && gap.Blocking && pods != "" {
			return got, errors.New(gap.What + ": " + gap.Why)
		} else if gap.Code == finding.ProfileUndecided {
			got.gaps = append(got.gaps, gap)
		}
	}
	return got, nil
}
