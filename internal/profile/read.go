package profile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

var (
	podKind        = cluster.KindFor[corev1.Pod]()
	namespaceKind  = cluster.KindFor[corev1.Namespace]()
	accountKind    = cluster.KindFor[corev1.ServiceAccount]()
	definitionKind = cluster.KindFor[apiextensionsv1.CustomResourceDefinition]()

	inapplicable = answer{open: notApplicable}
)

// deepest bounds subjects that are read for other subjects.
const deepest = 12

// read returns the values of a subject.
func (t *trial) read(s *subject) answer {
	if t.depth++; t.depth > deepest {
		t.depth--
		return answer{open: &cause{finding.ProfileUndecided, "the subject " + s.text + " depends on itself"}}
	}
	defer func() { t.depth-- }()
	switch s.word {
	case "installed":
		return t.installed(s.inner)
	case "count", "length", "sum", "keys":
		return measure(s.word, t.read(s.inner))
	case "field":
		if t.asPod && slices.Equal(s.keys, []string{"metadata", "namespace"}) {
			return just(t.namespace())
		}
		return t.fieldsOf(t.fields(), s.keys)
	case "containers":
		if podSpecOf(t.object) == nil {
			return inapplicable
		}
		spec := t.root(t.object).below(Path(kube.InTemplate(kube.KindOf(t.object).Kind, "spec")).Keys())
		all := spec.below([]string{"initContainers"})
		all.add(spec.below([]string{"containers"}))
		return all.below(s.keys)
	case "expression":
		r := reading{scope: t.scope()}
		a := just(r.list(t.about.Each)...)
		if r.err != nil {
			a.open = &cause{finding.ProfileUndecided, brief(r.err)}
		}
		return a
	case "item":
		if t.item == nil {
			return inapplicable
		}
		return answer{values: []value{*t.item}}.below(s.keys)
	case "helm":
		return t.helm(s.keys)
	case "setting":
		return t.settings()
	case "flag", "env", "args", "file", "pod", "container", "version", "chart", "minors", "home":
		if t.instance == nil {
			return inapplicable
		}
		return t.readInstance(s)
	}
	return t.readCluster(s)
}

func (t *trial) installed(s *subject) answer {
	if before := t.earlier(); before != nil {
		return before.read(s)
	}
	return inapplicable
}

func measure(word string, a answer) (measured answer) {
	if a.open != nil && word != "keys" {
		return answer{open: a.open}
	}
	sum, isSecret := 0.0, false
	for _, v := range a.values {
		if why := v.unknown(); why != nil && (word != "count" || v.short) {
			return answer{open: why}
		}
		number, _ := quantity(v.Text())
		entries, _ := v.Value.(map[string]any)
		isSecret = isSecret || v.secret
		if sum += number; word == "length" {
			v.Value, v.secret = int64(len(v.Text())), false
			measured.values = append(measured.values, v)
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if inner := v; word == "keys" {
				inner.Match, inner.label = Match{Value: key, At: v.At.To(key)}, ""
				measured.values = append(measured.values, inner)
			}
		}
	}
	switch word {
	case "count":
		return just(int64(len(a.values)))
	case "sum":
		return answer{values: []value{{Match: Match{Value: sum}, secret: isSecret}}}
	}
	measured.open = a.open
	return measured
}

// fields returns the object that the rule is about, or its pod template.
func (t *trial) fields() answer {
	if t.object == nil {
		return inapplicable
	} else if t.asPod {
		return t.root(t.object).below(Path(kube.TemplatePath(kube.KindOf(t.object).Kind)).Keys())
	}
	return t.root(t.object)
}

// namespace is the object's, or else the add-on's.
func (t *trial) namespace() (name string) {
	if t.object != nil {
		name = t.object.GetNamespace()
	}
	if name == "" && t.instance != nil {
		return t.instance.Object.Namespace
	}
	return name
}

func (t *trial) helm(keys []string) answer {
	if t.object == nil || t.view.isEarlier {
		return inapplicable
	}
	given, isRendered := t.view.Values(cluster.ObjectOf(t.object), keys[0])
	if !isRendered {
		return inapplicable
	}
	a := just(map[string]any{keys[0]: given}).below(keys)
	for i := range a.values {
		a.values[i].label, a.values[i].expands = "the Helm value "+a.values[i].At.String(), true
	}
	return a
}

var chartLabel = regexp.MustCompile(`-v?(\d+\.\d+\.\d+)`)

func (t *trial) readInstance(s *subject) answer {
	i := t.instance
	known := func(text string) answer {
		if text == "" {
			return inapplicable
		}
		return just(text)
	}
	switch s.word {
	case "flag":
		return t.flag(s.name)
	case "env":
		return t.env(s.name)
	case "args":
		return t.words()
	case "file":
		return t.file(t.operator.Files[s.name], s.keys)
	case "pod":
		return t.root(i.workload).below(Path(kube.InTemplate(i.Object.Kind, "spec")).Keys()).below(s.keys)
	case "container":
		return t.container().below(s.keys)
	case "version":
		return known(i.Version)
	case "chart":
		label := cmp.Or(i.workload.GetLabels()["helm.sh/chart"], i.workload.GetLabels()["chart"])
		return answer{values: known(strings.TrimLeft(chartLabel.FindString(label), "-v")).values}
	case "minors":
		now, before := parseVersion(i.Version), t.installed(&subject{word: "version"})
		if now == nil || len(before.values) == 0 {
			return inapplicable
		}
		old := parseVersion(before.values[0].Text())
		return just(int64(now.Major()*100+now.Minor()) - int64(old.Major()*100+old.Minor()))
	}
	return just(i.Object.Namespace)
}

func (t *trial) container() answer {
	i := t.instance
	return t.root(i.workload).below(append(Path(kube.InTemplate(i.Object.Kind, "spec.containers")).Keys(), "name="+i.container.Name))
}
