package profile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// A built-in profile is passed over by its text alone, so each must be written in a way that the search finds.
func TestTheTextOfABuiltInProfileShowsWhenItIsNeeded(t *testing.T) {
	set := BuiltIn()
	for _, e := range set.entries {
		if _, err := parse(e.name, e.text); err != nil {
			t.Fatal(err)
		}
		expect(t, "the name", e.name, e.load().About().Name)
		expect(t, "the kind of "+e.name, e.kind, e.load().About().Kind)
		if platform, isPlatform := e.load().(*Platform); isPlatform {
			expect(t, "the marks of "+e.name, fmt.Sprint(e.marks()), fmt.Sprint(platform.Detect))
		}
		operator, isOperator := e.load().(*Operator)
		if !isOperator {
			continue
		}
		images := []string{operator.Detect.Image}
		for _, component := range operator.Components {
			images = append(images, component.Image)
		}
		sorted := func(words []string) string { return fmt.Sprint(slices.Sorted(slices.Values(words))) }
		expect(t, "the images of "+e.name, sorted(imagePatterns(e.text)), sorted(images))
		expect(t, e.name+" has rules", e.mayHave("\nrules:"), operator.Rules != nil)
		expect(t, e.name+" has pods", e.mayHave("\npods:"), operator.Pods != nil)
		expect(t, e.name+" registers", e.mayHave("\nregisters:"), operator.Registers != nil)
		for _, rule := range operator.Rules {
			for _, kind := range rule.forKinds {
				isOwn := !kube.IsBuiltInGroup(kind.Group) && e.mayHave(kind.Group)
				expect(t, e.name+" is for "+kind.String(), isOwn || e.mayBeFor(kind), true)
			}
		}
		expect(t, e.name+" has workloads", e.mayHave("\nworkloads:"), operator.Workloads != nil)
		expect(t, e.name+" uses pages", e.mayHave("\nusesPages:"), operator.UsesPages)
		expect(t, e.name+" makes", e.mayHave("\nmakes:"), operator.Makes != nil)
		expect(t, "what "+e.name+" makes is read alone", reflect.DeepEqual(e.makes(), operator.Makes), true)
		expect(t, e.name+" reads ConfigMaps", e.mayRead(configMapKind), operator.Reads.ConfigMaps != nil)
		for _, name := range operator.Reads.Kinds {
			kind := schema.ParseGroupKind(name)
			expect(t, e.name+" reads "+name, e.mayRead(kind) && !strings.Contains(kind.Group, "*"), true)
		}
		var kinds []schema.GroupKind
		for _, r := range operator.References {
			if kinds = append(kinds, r.FromKinds...); r.SelectedBy != nil {
				kinds = append(kinds, r.ToKinds...)
			}
		}
		for _, right := range operator.Rights {
			kinds = append(kinds, right.ForKinds...)
		}
		for _, kind := range kinds {
			expect(t, e.name+" mentions "+kind.String(), slices.Contains(set.Mentioning(kind), operator), true)
		}
	}
}

func TestAPlainWorkloadNeedsFewProfiles(t *testing.T) {
	for _, name := range []string{"Deployment.apps", "Service", "ConfigMap", "ClusterRole.rbac.authorization.k8s.io"} {
		expect(t, "the profiles for "+name, len(BuiltIn().Mentioning(schema.ParseGroupKind(name))), 0)
	}
}
