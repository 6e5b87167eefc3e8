package fix

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/render/values"
	"github.com/willrun/willrun/internal/yamledit"
)

// prediction returns how an operator makes a workload, or nil for one that is sent.
func (last *checked) prediction(name finding.Object) *profile.Prediction {
	for _, p := range last.predicted {
		if p.Summary.Object == name {
			return p.Prediction
		}
	}
	return nil
}

// object returns an object as it is sent, or as an operator will make it.
func (last *checked) object(name finding.Object) *manifest.Object {
	if p := last.prediction(name); p != nil {
		return p.Object
	}
	return sent(last.plan, name)
}

// driverField names a field of a pod as profiles do: from its spec, and without indexes.
func driverField(kind string, field yamledit.Path) string {
	keys := slices.DeleteFunc(slices.Clone(field), func(step any) bool { _, isIndex := step.(int); return isIndex })
	text := strings.TrimPrefix(keys.String(), remedy.TemplatePath(kind).To("spec").String()+".")
	return strings.Replace(text, "initContainers.", "containers.", 1)
}

// writeDriver changes what the profile says that the operator takes a field from: a Helm value, or its custom resource.
func (f *fixer) writeDriver(d *draft, last *checked, name finding.Object, p *profile.Prediction, goal remedy.Goal, change *Change) error {
	field, operator := driverField(name.Kind, goal.Field), p.Instance.Profile.Name
	setsField := func(driver profile.Driver) bool { return driver.Field == field && driver.Value+driver.From != "" }
	index := slices.IndexFunc(p.Drivers, setsField)
	if index < 0 {
		// Only where a container's own context cannot be set either must the cluster's rules give way.
		if field == "containers.securityContext" {
			f.unconfigurable[name] = true
		}
		return fmt.Errorf("%s has no setting for the %s of these pods that willrun can write", operator, field)
	}
	// A sidecar may have a value of its own, which is then called after it.
	container, _ := at(contentOf(p.Object), goal.Field[:len(goal.Field)-1].To("name")...).(string)
	container = strings.ReplaceAll(strings.TrimPrefix(container, "init-"), "-", "")
	sidecars := slices.IndexFunc(p.Drivers, func(driver profile.Driver) bool {
		return driver.Field == field && strings.Contains(strings.ToLower(driver.Value), container)
	})
	isSidecars := sidecars > index
	if isSidecars {
		index = sidecars
	}
	driver, have, renders := p.Drivers[index], at(contentOf(p.Object), goal.Field...), p.Instance.Object
	if driver.From != "" {
		renders = p.Owner
	}
	chart, _ := last.plan.ChartOf(renders)
	value, known := last.plan.FindValue(renders, driver.Value)
	switch owner := sent(last.plan, p.Owner); {
	case known && (driver.Syntax == "" || isSidecars):
		return f.writeValues(d, chart, chart.Lab.Mirror(value.Path, have, goal.Want), change)
	case known && field == "tolerations":
		return f.writeValues(d, chart, []values.Setting{{Path: value.Path, Value: asTaints(goal.Want)}}, change)
	case driver.Syntax != "":
		return fmt.Errorf("%s takes that from %s (%s), which willrun cannot write", operator, driver.Value+driver.From, driver.Syntax)
	case driver.From != "" && owner != nil:
		from := yamledit.Path(values.PathOf(strings.Split(driver.From, ".")...))
		want := rebased(at(contentOf(owner), from...), have, goal.Want)
		written, err := f.writeGoal(d, last, p.Owner, remedy.Goal{Field: from, Want: want}, change)
		if err == nil && !written {
			err = fmt.Errorf("no value or file of yours reaches %s of %s", driver.From, p.Owner)
		}
		return err
	case driver.From != "":
		return fmt.Errorf("%s takes that from %s of %s; run fix on the file that has it", operator, driver.From, p.Owner)
	}
	return fmt.Errorf("%s takes that from the Helm value %s; run fix on its chart, or name that with --chart", operator, driver.Value)
}

// settingProposals mend the values that a chart passes on and its operator cannot decode: JSON in a string, and a
// toleration's value that is no string.
func (f *fixer) settingProposals(last *checked) (proposals []proposal) {
	for _, found := range last.result.Findings {
		p := last.prediction(found.Object)
		if found.Code != finding.SettingUnreadable || found.Value == "" || p == nil {
			continue
		}
		chart, _ := last.plan.ChartOf(p.Instance.Object)
		fault := values.Fault{Kind: values.Mistyped, Path: values.PathOf(strings.Split(found.Value, ".")...)}
		isKnown := func(other values.Fault) bool { return slices.Equal(other.Path, fault.Path) }
		if chart == nil || slices.ContainsFunc(chart.Faults, isKnown) {
			continue
		}
		given, _ := chart.Lab.Value(fault.Path)
		mended := yamledit.Plain(given)
		if text, isText := given.(string); isText {
			err := json.Unmarshal([]byte(text), &mended)
			if kind := values.KindOf(mended); err != nil || kind != "list" && kind != "map" {
				continue
			}
		}
		items, _ := mended.([]any)
		for _, item := range items {
			if kind := values.KindOf(at(item, "value")); kind == "boolean" || kind == "number" {
				item.(map[string]any)["value"] = fmt.Sprint(at(item, "value"))
			}
		}
		if reflect.DeepEqual(mended, yamledit.Plain(given)) {
			continue
		}
		summary := fmt.Sprintf("write the value %s in the types that %s reads", fault.Path, p.Instance.Profile.Name)
		proposals = append(proposals, proposal{
			applied{
				Change: Change{Summary: summary, Objects: []finding.Object{found.Object}},
				key:    fmt.Sprint(p.Instance.Object, summary), corrects: []string{found.Value},
			},
			func(d *draft, change *Change) error {
				return f.writeCorrection(d, chart, fault, []values.Setting{{Path: fault.Path, Value: mended}}, change)
			},
		})
	}
	return proposals
}

// rebased adds to a list the items that want has beyond have. The operator may have added some of its own to have.
func rebased(own, have, want any) any {
	had, _ := have.([]any)
	items, _ := own.([]any)
	if wanted, isList := want.([]any); isList && len(had) <= len(wanted) && !reflect.DeepEqual(own, have) {
		return slices.Concat(items, wanted[len(had):])
	}
	return want
}

// asTaints writes tolerations as operators that take one string do: key=value:Effect;key:Effect
func asTaints(tolerations any) string {
	var taints []string
	items, _ := tolerations.([]any)
	for _, item := range items {
		text := func(key string) string { found, _ := at(item, key).(string); return found }
		taints = append(taints, strings.TrimSuffix(text("key")+"="+text("value"), "=")+":"+text("effect"))
	}
	return strings.Join(taints, ";")
}

// restartSteps are for operators that read their settings only when they start.
func (f *fixer) restartSteps(d *draft, after *checked, next *steps) {
	if !slices.ContainsFunc(d.applied, func(a applied) bool { return len(a.Values) > 0 }) {
		return
	}
	for _, p := range after.predicted {
		if operator := p.Instance; len(operator.Profile.ReadOnce) > 0 {
			const text = "If %s was running before, restart it, since it reads ConfigMap %s only when it starts:"
			next.add(fmt.Sprintf(text, operator.Profile.Name, operator.Profile.ReadOnce[0].ConfigMap),
				f.onCluster(operator.Object.Namespace, "kubectl", "rollout", "restart", reference(operator.Object)))
		}
	}
}
