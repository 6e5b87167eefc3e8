package simulate_test

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render/install"
)

const twoNodes = `
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "labels": {"a": "a"}}, "status": {"allocatable": {"cpu": "4", "pods": "9"}}}
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "b"},
 "spec": {"taints": [{"key": "a", "effect": "NoExecute"}]}, "status": {"allocatable": {"pods": "9"}}}
{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "a"}, "spec": {"hard": {"pods": "3"}}}`

// nonsense returns an object that decodes, and whose fields make no sense together.
func nonsense(t *testing.T, random *rand.Rand, kind schema.GroupVersionKind) *manifest.Object {
	words := []string{
		"", "a", "b", "default-scheduler", "RollingUpdate", "Exists", "In", "DoNotSchedule", "NoExecute", "Never", "Parallel", "Indexed",
	}
	filler := randfill.New().RandSource(random).NilChance(0.7).NumElements(1, 2).Funcs(
		func(s *string, _ randfill.Continue) { *s = words[random.Intn(len(words))] },
		func(n *int32, _ randfill.Continue) { *n = random.Int31n(6) - 1 },
		func(q *resource.Quantity, _ randfill.Continue) {
			*q = *resource.NewQuantity(random.Int63n(4)-1, resource.DecimalSI)
		},
		func(v *intstr.IntOrString, _ randfill.Continue) {
			*v = intstr.Parse([]string{"0", "1", "-1", "50%", "a"}[random.Intn(5)])
		},
		func(m *metav1.ObjectMeta, _ randfill.Continue) { *m = metav1.ObjectMeta{Name: "a"} },
	)
	object := reflect.New(kube.Scheme.AllKnownTypes()[kind])
	filler.Fill(object.Interface())
	object.Interface().(kube.Object).GetObjectKind().SetGroupVersionKind(kind)
	data, err := json.Marshal(object.Interface())
	if err != nil {
		t.Fatal(err)
	}
	// An empty name makes it the default scheduler's, so that the plugins see the pod.
	data = schedulerName.ReplaceAll(data, []byte(`"schedulerName":""`))
	written, err := manifest.Document{JSON: data, Source: manifest.Source{File: "in.json"}}.Object()
	if err != nil {
		t.Fatal(err)
	}
	return written
}

var schedulerName = regexp.MustCompile(`"schedulerName":"[^"]*"`)

func TestNonsenseIsAFindingAndAlwaysTheSame(t *testing.T) {
	names := strings.Fields("Deployment DaemonSet StatefulSet ReplicaSet ReplicationController Job CronJob " +
		"Pod Service PersistentVolumeClaim")
	var kinds []schema.GroupVersionKind
	for _, api := range kube.DefaultAPIs(kube.Embedded) {
		if slices.Contains(names, api.Kind) {
			kinds = append(kinds, api.GroupVersionKind)
		}
	}
	slices.SortFunc(kinds, func(a, b schema.GroupVersionKind) int { return strings.Compare(a.Kind, b.Kind) })
	for seed := range 300 {
		kind := kinds[seed%len(kinds)]
		t.Run(fmt.Sprint(kind.Kind, seed), func(t *testing.T) {
			random := rand.New(rand.NewSource(int64(seed)))
			input, old := nonsense(t, random, kind), nonsense(t, random, kind)
			isUpdate := random.Intn(3) == 0
			check := func() *finding.Cluster {
				c, err := cluster.Load("-", strings.NewReader(twoNodes))
				if err == nil && isUpdate {
					err = c.Add(old)
				}
				if err != nil {
					t.Fatal(err)
				}
				c.FillIn()
				request := engine.Request{Steps: []install.Step{{Objects: []*manifest.Object{input}}}}
				checked, err := (&engine.Engine{Profiles: profile.BuiltIn()}).Check(t.Context(), &target.Target{Cluster: c}, request)
				if err != nil {
					t.Fatalf("%v\n%s", err, input.JSON)
				}
				return checked.Result
			}
			if difference := cmp.Diff(check(), check()); difference != "" {
				t.Errorf("two runs differ:\n%s", difference)
			}
		})
	}
}
