package engine_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/testenv/gitops"
)

func generated(t *testing.T, kind gitops.Kind, apps int) gitops.Repository {
	t.Helper()
	r := gitops.Repository{Dir: t.TempDir(), Kind: kind, Apps: apps}
	if err := r.Write(); err != nil {
		t.Fatal(err)
	}
	return r
}

func checkRepository(t *testing.T, e *engine.Engine, r gitops.Repository) *finding.Cluster {
	t.Helper()
	snapshot, err := os.ReadFile(filepath.Join(r.Dir, gitops.ClusterFile))
	if err != nil {
		t.Fatal(err)
	}
	request := engine.Request{Inputs: []string{filepath.Join(r.Dir, gitops.Fleet)}}
	request.Options = render.Options{Offline: true, Sources: r.Sources()}
	result, err := check(t.Context(), e, string(snapshot), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Allocations stand for the work, since they do not depend on the machine or its load.
func TestTheWorkGrowsInProportionToTheApplications(t *testing.T) {
	for _, kind := range gitops.Kinds {
		allocations := func(apps int) float64 {
			r := generated(t, kind, apps)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			result := checkRepository(t, newEngine(), r)
			runtime.ReadMemStats(&after)
			if result.Verdict != finding.Runs || len(result.Workloads) != apps {
				t.Fatalf("%d %ss: %s with %d workloads: %+v", apps, kind, result.Verdict, len(result.Workloads), result.Findings)
			}
			return float64(after.Mallocs - before.Mallocs)
		}
		allocations(1) // What is made once for a process does not count.
		few, more, many := allocations(2), allocations(10), allocations(50)
		if early, late := (more-few)/8, (many-more)/40; late > 1.15*early {
			t.Errorf("an early %s takes %.0f allocations, and a late one %.0f", kind, early, late)
		}
	}
}

func TestTheResultDoesNotDependOnTheCores(t *testing.T) {
	r := generated(t, gitops.HelmRelease, 12)
	// Each release gets values of its own that do nothing, so the experiments find something and take different times.
	for app := range r.Apps {
		path := filepath.Join(r.Dir, gitops.Fleet, gitops.Name(app)+".yaml")
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		idle := []string{"    replicas: 3\n", "    ingress: {hosts: [shop.example]}\n", "    service: {prot: 81}\n"}
		write(t, filepath.Dir(path), filepath.Base(path), string(text)+strings.Join(idle[app%len(idle):], ""))
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first string
	for _, cores := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(cores)
		result := checkRepository(t, newEngine(), r)
		if len(result.Findings) != 2*r.Apps {
			t.Fatalf("%d cores: got %+v", cores, result.Findings)
		}
		for _, found := range result.Findings {
			if found.Application != "HelmRelease flux-system/"+found.Object.Name {
				t.Errorf("%d cores: %+v has another application", cores, found)
			}
		}
		text, err := json.Marshal(result)
		if first == "" {
			first = string(text)
		}
		if err != nil || string(text) != first {
			t.Errorf("%d cores give %s, %v, and one gives %s", cores, text, err, first)
		}
	}
}

func TestProgressCountsUpAndEnds(t *testing.T) {
	e, last := newEngine(), map[engine.Phase]engine.Progress{}
	var latest engine.Progress
	e.OnProgress = func(p engine.Progress) {
		if p.Done < last[p.Phase].Done || p.Total > 0 && p.Done >= p.Total {
			t.Errorf("%+v follows %+v", p, last[p.Phase])
		}
		last[p.Phase], latest = p, p
	}
	checkRepository(t, e, generated(t, gitops.Application, 3))
	if rendering, installing := last[engine.Rendering], last[engine.Installing]; rendering.Done != 2 || rendering.Total != 3 ||
		installing.Total < 3 || installing.Done != installing.Total-1 || latest.Phase != engine.Ended {
		t.Errorf("got %+v, and in the end %+v", last, latest)
	}
}
