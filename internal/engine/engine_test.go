package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/scrub"
)

const (
	node = `
apiVersion: v1
kind: Node
metadata: {name: a}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}, nodeInfo: {kubeletVersion: v1.34.1}}
`
	kyvernoPolicy = `---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: team}
spec:
  validationFailureAction: Enforce
  rules: [{name: team, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {pattern: {metadata: {labels: {team: "?*"}}}}}]
`
	pod = `
apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {containers: [{name: web, image: "web:1"}]}
`
)

// write puts a file into a folder, and returns its path.
func write(t *testing.T, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func chart(t *testing.T, template string) string {
	folder := t.TempDir()
	write(t, folder, "Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	write(t, folder, "templates/pod.yaml", template)
	return folder
}

func newEngine() *engine.Engine {
	return &engine.Engine{Profiles: profile.BuiltIn(), Scrubber: scrub.New()}
}

func check(ctx context.Context, e *engine.Engine, snapshot string, request engine.Request) (*finding.Cluster, error) {
	opened, err := e.Open(ctx, target.Options{Snapshot: "-", Stdin: strings.NewReader(snapshot)})
	if err != nil {
		return nil, err
	}
	checked, err := e.Check(ctx, opened, request)
	if err != nil {
		return nil, err
	}
	return checked.Result, nil
}

func TestTheCallersStagesRunInTheirPlaces(t *testing.T) {
	request := engine.Request{Inputs: []string{write(t, t.TempDir(), "pod.yaml", pod)}}
	request.Amend = func(_ context.Context, check *engine.Check) error {
		check.Plan.Steps = nil
		return nil
	}
	request.Review = func(_ context.Context, check *engine.Check) error {
		check.Result.Gaps = append(check.Result.Gaps, finding.Gap{Code: finding.NotRead, What: "the rest", Blocking: true})
		return nil
	}
	result, err := check(t.Context(), newEngine(), node, request)
	if err != nil || len(result.Workloads) > 0 || result.Verdict != finding.Unknown {
		t.Errorf("got %+v, %v", result, err)
	}
	refusal := errors.New("the amendment fails")
	request.Amend = func(context.Context, *engine.Check) error { return refusal }
	if result, err := check(t.Context(), newEngine(), node, request); result != nil || !errors.Is(err, refusal) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestTwoEnginesKeepTheirOwnCommandsAndSecrets(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are shell scripts")
	}
	names, secrets := []string{"first", "second"}, []string{"plum-42-orchard-gate", "quince-77-river-stone"}
	engines, requests := []*engine.Engine{newEngine(), newEngine()}, make([]engine.Request, 2)
	var bothRendered, running sync.WaitGroup
	for i, e := range engines {
		folder := t.TempDir()
		command, err := kyverno.Find(write(t, folder, "kyverno", "#!/bin/sh\necho Error: this is the "+names[i]+" command >&2\nexit 2\n"))
		if e.Kyverno = command; err != nil {
			t.Fatal(err)
		}
		secret := fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {password: %s}}", secrets[i])
		requests[i].Inputs = []string{write(t, folder, "input.yaml", pod+secret)}
		bothRendered.Add(1)
	}
	results, failures := make([]*finding.Cluster, 2), make([]error, 2)
	for i, e := range engines {
		running.Go(func() {
			rendered := sync.OnceFunc(bothRendered.Done)
			defer rendered()
			requests[i].Amend = func(context.Context, *engine.Check) error {
				rendered()
				bothRendered.Wait()
				return nil
			}
			results[i], failures[i] = check(t.Context(), e, node+kyvernoPolicy, requests[i])
		})
	}
	running.Wait()
	if err := errors.Join(failures...); err != nil {
		t.Fatal(err)
	}
	for i, e := range engines {
		for j := range engines {
			quotes := func(gap finding.Gap) bool { return strings.Contains(gap.Why, names[j]+" command") }
			quoted := slices.ContainsFunc(results[i].Gaps, quotes)
			hidden := e.Scrubber.Text(secrets[j]) != secrets[j]
			if own := i == j; quoted != own || hidden != own {
				t.Errorf("the %s engine has run the %s command: %t; hides its secret: %t\n%+v", names[i], names[j], quoted, hidden,
					results[i].Gaps)
			}
		}
	}
}

// The loop goes on until the tests' process ends, so this test comes last.
func TestATemplateThatLoopsStopsOnlyItsOwnCheck(t *testing.T) {
	t.Setenv(limit.RenderTime.Variable, "2s")
	looping := engine.Request{Inputs: []string{chart(t, "{{ range 9000000000000 }}{{ end }}")}}
	sound, other := engine.Request{Inputs: []string{write(t, t.TempDir(), "pod.yaml", pod)}}, newEngine()
	stopped := make(chan error, 1)
	go func() {
		_, err := check(t.Context(), newEngine(), node, looping)
		stopped <- err
	}()
	sound.Amend = func(context.Context, *engine.Check) error {
		if err := <-stopped; limit.Runaway(err) == nil || !limit.IsExceeded(err) {
			t.Errorf("the loop gives %v", err)
		}
		return nil
	}
	if result, err := check(t.Context(), other, node, sound); err != nil || result.Verdict != finding.Runs || len(result.Workloads) != 1 {
		t.Fatalf("meanwhile: got %+v, %v", result, err)
	}
	t.Setenv(limit.RenderTime.Variable, "1h")
	later := engine.Request{Inputs: []string{chart(t, pod)}}
	if result, err := check(t.Context(), other, node, later); err != nil || result.Verdict != finding.Runs || len(result.Workloads) != 1 {
		t.Errorf("afterwards: got %+v, %v", result, err)
	}
}
