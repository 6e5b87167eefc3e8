package fix

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/yamledit"
)

// ruleFile is a file for the cluster's administrator. They are kept in the order in which to apply them.
type ruleFile struct {
	path   string
	allows []string
	// assignment is set for an ARM template. It is the first that was made, which knows the old assignment.
	assignment *azure.Replacement
}

func (d *draft) readRules() (objects []*manifest.Object, documents []manifest.Document, err error) {
	reader := manifest.Reader{Foreign: func(document manifest.Document, _ *manifest.ForeignError) error {
		documents = append(documents, document)
		return nil
	}}
	for _, rule := range d.rules {
		read, err := reader.Parse(rule.path, d.files.Text(rule.path))
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, read...)
	}
	return objects, documents, nil
}

// ruleFile returns the record of a file, with one more thing that it allows.
func (f *fixer) ruleFile(d *draft, name, allows string, change *Change) (*ruleFile, error) {
	path := filepath.Join(f.Out, "cluster", name)
	if _, err := d.claim(path, allows); err != nil {
		return nil, err
	}
	index := slices.IndexFunc(d.rules, func(rule ruleFile) bool { return rule.path == path })
	if index < 0 {
		index, d.rules = len(d.rules), append(d.rules, ruleFile{path: path})
	}
	d.rules[index].allows = appendNew(d.rules[index].allows, allows)
	change.record(ToCluster, path)
	return &d.rules[index], nil
}

func (r *ruleFile) heading() string { return "Newly allows: " + strings.Join(r.allows, "; ") + "." }

func (f *fixer) putObject(d *draft, content any, allows string, change *Change) error {
	namespace, _ := at(content, "metadata", "namespace").(string)
	name := fileName(fmt.Sprint(at(content, "kind")), namespace, fmt.Sprint(at(content, "metadata", "name")))
	rule, err := f.ruleFile(d, name+".yaml", allows, change)
	if err != nil {
		return err
	}
	heading := "# " + strings.Join(report.Style{}.Wrap(rule.heading(), len("# ")), "\n# ") + "\n"
	return d.files.Put(rule.path, append([]byte(heading), yamledit.Marshal(content)...))
}

// asWritten returns an object without what the API server and the installers have added to it.
func asWritten(object kube.Object) (any, error) {
	converted, err := kube.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	written := &unstructured.Unstructured{Object: map[string]any{}}
	written.SetGroupVersionKind(converted.GroupVersionKind())
	written.SetName(object.GetName())
	written.SetNamespace(object.GetNamespace())
	if len(object.GetLabels()) > 0 {
		written.SetLabels(object.GetLabels())
	}
	annotations := converted.GetAnnotations()
	if delete(annotations, "kubectl.kubernetes.io/last-applied-configuration"); len(annotations) > 0 {
		written.SetAnnotations(annotations)
	}
	if spec := converted.Object["spec"]; spec != nil && converted.GetKind() != "Namespace" {
		written.Object["spec"] = spec
	}
	return yamledit.Plain(written.Object), nil
}

func (f *fixer) writeRule(d *draft, last *checked, rule *remedy.Exception, change *Change) error {
	for _, object := range rule.Objects {
		if err := f.putObject(d, object, rule.Allows, change); err != nil {
			return err
		}
	}
	if rule.Objects != nil {
		return nil
	}
	var old kube.Object = rule.Constraint
	if rule.Relabelled != nil {
		old = rule.Relabelled
	}
	content, err := asWritten(old)
	switch {
	case err != nil:
		return err
	case strings.Contains(fmt.Sprint(content), redact.Marker):
		return fmt.Errorf("the snapshot does not hold all of %s; run fix on the live cluster", old.GetName())
	case rule.Relabelled != nil:
		return f.putObject(d, content, rule.Allows, change)
	}
	var selector map[string]any
	narrow := with(content, yamledit.Set(yamledit.Path{"spec", "match", "namespaces"}, []string{rule.Namespace}))
	if len(rule.Parameters) > 0 {
		narrow = with(narrow, yamledit.Set(yamledit.Path{"spec", "parameters"}, rule.Parameters))
	}
	for _, requirement := range rule.Only {
		narrow = with(narrow, yamledit.Append(yamledit.Path{"spec", "match", "labelSelector", "matchExpressions"}, requirement))
		selector, _ = at(narrow, "spec", "match", "labelSelector").(map[string]any)
	}
	if _, byAzure := azure.Installed(old); byAzure {
		return f.writeAssignment(d, last, rule, selector, change)
	}
	if isDelivered(old) {
		change.addCost("The constraint is installed by Helm, Argo CD or Flux, so make the change in its source too.")
	}
	if reflect.DeepEqual(at(content, "spec", "match", "namespaces"), []any{rule.Namespace}) {
		return f.putObject(d, narrow, rule.Allows, change)
	}
	// Constraints only add up, so the general one must leave the namespace to its copy.
	// The copy goes first, and no moment is without a rule.
	name := copyName(old.GetName(), rule.Namespace)
	if last.cluster.Get(kube.KindOf(old), "", name) != nil {
		return fmt.Errorf("the name %s, which its copy would get, is taken", name)
	}
	narrow = with(narrow, yamledit.Set(yamledit.Path{"metadata"}, map[string]any{"name": name}))
	narrow = with(narrow, yamledit.Delete(yamledit.Path{"spec", "match", "excludedNamespaces"}))
	if err := f.putObject(d, narrow, rule.Allows, change); err != nil {
		return err
	}
	general := with(content, yamledit.Append(yamledit.Path{"spec", "match", "excludedNamespaces"}, rule.Namespace))
	allows := fmt.Sprintf("whatever constraint %s allows, to which this one leaves namespace %s", name, rule.Namespace)
	return f.putObject(d, general, allows, change)
}

// with makes edits that fit any constraint that Gatekeeper has loaded. One that does not is left to fail the proof.
func with(content any, edits ...yamledit.Edit) any {
	for _, edit := range edits {
		if edited, err := edit.On(content); err == nil {
			content = edited
		}
	}
	return content
}

// copyName stays within the length that Gatekeeper allows a constraint's name.
func copyName(constraint, namespace string) string {
	name := constraint + "-in-" + namespace
	if len(name) > validation.DNS1123LabelMaxLength {
		return fmt.Sprintf("%s-%.4x", strings.TrimRight(name[:validation.DNS1123LabelMaxLength-9], ".-"), sha256.Sum256([]byte(name)))
	}
	return name
}

func (f *fixer) writeAssignment(d *draft, last *checked, rule *remedy.Exception, selector map[string]any, change *Change) error {
	constraint, err := manifest.FromContent(rule.Constraint.Object, manifest.Source{})
	if err != nil {
		return err
	}
	origin, _ := azure.OriginOf(constraint)
	_, documents, err := d.readRules()
	if err != nil {
		return err
	}
	installed, err := target.GatekeeperObjects(last.cluster)
	if err != nil {
		return err
	}
	file, err := f.ruleFile(d, fileName("assignment", filepath.Base(origin.Assignment))+".json", rule.Allows, change)
	if err != nil {
		return err
	}
	exception := azure.Exception{
		Constraint: constraint, Namespace: rule.Namespace, Parameters: rule.Parameters, LabelSelector: selector,
		Description: file.heading(),
	}
	assumed := f.Target.Assumptions
	replacement, err := azure.Except(exception, slices.Concat(assumed.AzureDocuments, documents), installed, assumed.Azure)
	if err != nil {
		return fmt.Errorf("the add-on of Azure Policy undoes any edit in the cluster, and %w", err)
	}
	if file.assignment == nil {
		file.assignment = replacement
	}
	if replacement.Recovered {
		change.addCost("The template is a preview. The assignment was recovered from its constraints, " +
			"which do not show its notScopes, overrides, disabled rules or rules for Azure's own resources.")
	}
	return d.files.Put(file.path, replacement.Template)
}
