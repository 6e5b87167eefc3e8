package rules_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var (
	configMaps = cluster.KindFor[corev1.ConfigMap]()
	modeRead   = rules.Read{Kind: configMaps, Object: "shop/settings", Fields: []string{"ConfigMap.data[mode]"}}
)

func settings() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: map[string]string{"mode": "slow", "other": "text"},
	}
}

func clusterOf(objects ...kube.Object) *cluster.Cluster {
	c := cluster.New("test")
	for _, object := range objects {
		c.Put(object)
	}
	return c
}

func slowMode(v *rules.View, _ struct{}) {
	if held := cluster.Get[corev1.ConfigMap](v, "shop", "settings"); held != nil && held.Data["mode"] == "slow" {
		v.Add(finding.Finding{Severity: finding.Warning, Message: "it is slow"})
	}
}

func listAll(v *rules.View, _ struct{}) { v.List(configMaps, "shop") }

func run(t *testing.T, c *cluster.Cluster, check func(*rules.View, struct{}), reads ...rules.Read) (rules.Result, error) {
	var set rules.Set[struct{}]
	set.Add(rules.Rule[struct{}]{Code: finding.ConfigMissing, Stage: finding.Start, Reads: reads, Check: check})
	set.Add(rules.Rule[struct{}]{Stage: finding.Run, Check: func(*rules.View, struct{}) { t.Error("a rule of another stage has run") }})
	return set.Check(t.Context(), c, &surroundings.Surroundings{}, nil, finding.Start, struct{}{})
}

func TestARuleReadsOnlyWhatItDeclares(t *testing.T) {
	for name, test := range map[string]struct {
		check   func(*rules.View, struct{})
		read    rules.Read
		refusal string
	}{
		"another kind":   {slowMode, rules.Read{Kind: cluster.KindFor[corev1.Secret]()}, "reads ConfigMap shop/settings"},
		"another object": {slowMode, rules.Read{Kind: configMaps, Object: "shop/other"}, "reads ConfigMap shop/settings"},
		"a list":         {listAll, modeRead, "reads ConfigMap shop/*"},
		"no free text":   {slowMode, rules.Read{Kind: configMaps}, "free text"},
		"another key":    {slowMode, rules.Read{Kind: configMaps, Fields: []string{"ConfigMap.data[other]"}}, "free text"},
		"rights":         {func(v *rules.View, _ struct{}) { v.Authorizer() }, modeRead, "reads Role"},
	} {
		if _, err := run(t, clusterOf(settings()), test.check, test.read); err == nil || !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, test.refusal)
		}
	}
	result, err := run(t, clusterOf(settings()), slowMode, modeRead)
	if err != nil || len(result.Findings) != 1 || result.Findings[0].Code != finding.ConfigMissing || len(result.Gaps) > 0 {
		t.Errorf("a declared read gives %+v, %v", result, err)
	}
}

func TestWhatWasNotReadIsAGap(t *testing.T) {
	unread := clusterOf()
	unread.Unlisted = func(schema.GroupKind, string) string { return "left out" }
	wantBlocking := map[rules.GapKind][]bool{rules.BlockingGap: {true}, rules.PlainGap: {false}, rules.NoGap: nil}
	for _, check := range []func(*rules.View, struct{}){slowMode, listAll} {
		for kind, want := range wantBlocking {
			result, err := run(t, unread, check, rules.Read{Kind: configMaps, IfUnread: kind})
			var got []bool
			for _, gap := range result.Gaps {
				if gap.Code == finding.NotRead && gap.Why == "left out" {
					got = append(got, gap.Blocking)
				}
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("gap kind %d gives %+v, %v", kind, result.Gaps, err)
			}
		}
		if result, err := run(t, clusterOf(), check, rules.Read{Kind: configMaps}); err != nil || len(result.Gaps) > 0 {
			t.Errorf("what is known to be absent gives %+v, %v", result.Gaps, err)
		}
	}
}

func TestASnapshotWithoutTheTextGivesAGap(t *testing.T) {
	snapshot := func(kept ...redact.Read) *cluster.Cluster {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(settings())
		if err != nil {
			t.Fatal(err)
		}
		redactor, held := redact.New(), &corev1.ConfigMap{}
		redactor.Object(content, redact.Keep{Table: redact.Compile(kept...)})
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, held); err != nil {
			t.Fatal(err)
		}
		c := clusterOf(held)
		c.Redactor = redactor
		return c
	}
	result, err := run(t, snapshot(), slowMode, modeRead)
	if err != nil || len(result.Gaps) != 1 || result.Gaps[0].Code != finding.Redacted {
		t.Errorf("an older snapshot gives %+v, %v", result, err)
	}
	result, err = run(t, snapshot(rules.Text()...), slowMode, modeRead)
	if err != nil || len(result.Findings) != 1 || len(result.Gaps) > 0 || !slices.Contains(rules.Kinds(), configMaps) {
		t.Errorf("a snapshot for the rules gives %+v, %v", result, err)
	}
}
