package kyverno

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

var corpus = flag.String("policies", "", "a folder of github.com/kyverno/policies, whose own tests the engine is held to")

// ownTest is a kyverno-test.yaml.
type ownTest struct {
	Policies, Resources []string
	Results             []struct {
		Kind, Policy, Rule, Result string
		Resources                  []string
	}
}

func TestAgreesWithThePoliciesOwnTests(t *testing.T) {
	if *corpus == "" {
		t.Skip("name a folder of policies with -policies")
	}
	command, agreed, total := realCommand(t), 0, 0
	err := filepath.WalkDir(*corpus, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "kyverno-test.yaml" {
			same, all := runOwnTest(t, command, path)
			agreed, total = agreed+same, total+all
		}
		return err
	})
	if t.Logf("%d of %d expected results agree", agreed, total); err != nil || total == 0 {
		t.Fatalf("no test was run: %v", err)
	}
}

func runOwnTest(t *testing.T, command *Command, path string) (agreed, total int) {
	var test ownTest
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(text, &test)
	}
	if err != nil {
		t.Fatal(err)
	}
	each := func(names []string, visit func(*manifest.Object) error) {
		for _, name := range names {
			if err := cluster.ReadPath(filepath.Join(filepath.Dir(path), name), nil, nil, visit); err != nil {
				t.Fatal(err)
			}
		}
	}
	c, objects := cluster.New(path), map[[2]string]*unstructured.Unstructured{}
	each(test.Policies, c.Add)
	each(test.Resources, func(written *manifest.Object) error {
		object, err := written.Unstructured()
		if objects[[2]string{written.GVK.Kind, written.Name}] = object; err == nil && written.Namespace == "" {
			object.SetNamespace("default")
		}
		return err
	})
	e := New(c, command)
	var wrong []string
	compare := func() error {
		wrong, total = nil, 0
		for _, want := range test.Results {
			for _, name := range want.Resources {
				object := objects[[2]string{want.Kind, filepath.Base(name)}]
				if object == nil {
					continue
				}
				decision, err := e.Validate(t.Context(), creation(encode(object)))
				if err != nil {
					return err
				}
				fails := slices.ContainsFunc(decision.Findings, func(found finding.Finding) bool {
					return found.Constraint.Name == want.Policy &&
						(found.PolicyRule == "" || slices.Contains(reportedAs(found.PolicyRule), want.Rule))
				})
				if total++; fails != (want.Result == failed) || len(decision.ServerChecks) > 0 {
					wrong = append(wrong, want.Kind+" "+name+" should "+want.Result+" "+want.Rule+": "+summary(decision))
				}
			}
		}
		return nil
	}
	for learned := true; learned; {
		if learned, err = e.Rehearse(t.Context(), compare); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range wrong {
		t.Errorf("%s: %s", path, line)
	}
	return total - len(wrong), total
}
