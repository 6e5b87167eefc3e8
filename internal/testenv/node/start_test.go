package node_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/finding"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
	"github.com/willrun/willrun/internal/testenv/conformance"
	"github.com/willrun/willrun/internal/testenv/node"
)

var (
	seedsFlag  = flag.String("seeds", "0-11", "the scenarios to run, such as 0-299 or 17,230")
	showFlag   = flag.Bool("show", false, "print the workload of each scenario that disagrees")
	atOnceFlag = flag.Int("at-once", 16, "how many scenarios are on the node at a time")
)

const (
	// checkBatch is how many scenarios one run of check gets. All their pods must fit on the node.
	checkBatch = 100
	// giveUp is far more than a busy machine needs for three restarts.
	giveUp = 4 * time.Minute
	// waitsOn is how long wait is watched where it need not stop.
	waitsOn    = 8 * time.Second
	eventsTake = 2 * time.Second
)

// trial is a scenario with what has been said of it.
type trial struct {
	*conformance.StartScenario
	// offline and withImages are the findings of check, without and with --images.
	offline, withImages []reportv1.Finding
	outcome             outcome
	wait, why           *run
	// stopped is set if wait ended by itself.
	stopped       bool
	disagreements []string
}

// TestStartConformance has each scenario predicted by check, run by the kubelet, followed by wait and explained by why.
func TestStartConformance(t *testing.T) {
	c := node.Get(t)
	t.Parallel()
	seeds, err := conformance.ParseSeeds(*seedsFlag)
	must(t, err)
	var trials []*trial
	for _, seed := range seeds {
		trials = append(trials, &trial{StartScenario: conformance.GenerateStart(seed)})
	}
	for batch := range slices.Chunk(trials, checkBatch) {
		predict(t, c, batch)
	}
	observer := observe(t, c)
	var group errgroup.Group
	group.SetLimit(*atOnceFlag)
	for _, tr := range trials {
		group.Go(func() error {
			if err := tr.play(t.Context(), c, observer); err != nil {
				tr.disagree("%v", err)
			} else {
				tr.compare()
			}
			tr.report(t)
			return nil
		})
	}
	must(t, group.Wait())
	t.Log(summarize(trials))
}

func stream(objects []*unstructured.Unstructured) string {
	var text strings.Builder
	for _, object := range objects {
		data, _ := object.MarshalJSON() // It was read from JSON.
		fmt.Fprintf(&text, "---\n%s", data)
	}
	return text.String()
}

func predict(t *testing.T, c *node.Cluster, batch []*trial) {
	var input strings.Builder
	for _, tr := range batch {
		input.WriteString(stream(tr.Input))
	}
	byNamespace := func(args ...string) map[string][]reportv1.Finding {
		r := launch(t.Context(), c, input.String(), append([]string{"check", "-", "-o", "json", "--no-dry-run"}, args...)...).end()
		if r.code != 0 && r.code != 1 && r.code != 3 {
			t.Fatalf("check: %s", r)
		}
		findings := map[string][]reportv1.Finding{}
		for _, found := range r.findings() {
			findings[found.Object.Namespace] = append(findings[found.Object.Namespace], found)
		}
		return findings
	}
	offline, withImages := byNamespace(), byNamespace("--images")
	for _, tr := range batch {
		tr.offline, tr.withImages = offline[tr.Name], withImages[tr.Name]
	}
}

func (tr *trial) workload() *unstructured.Unstructured { return tr.Input[len(tr.Input)-1] }

// play installs the scenario, and removes its pod again. What willrun says plays no part in the outcome.
func (tr *trial) play(ctx context.Context, c *node.Cluster, o *observer) error {
	ctx, stop := context.WithTimeout(ctx, 2*giveUp)
	defer stop()
	for _, object := range tr.Input {
		resource := object.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(object.GetKind()) + "s")
		client := c.Dynamic.Resource(resource).Namespace(object.GetNamespace())
		if _, err := client.Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}); err != nil {
			return err
		}
		if object == tr.workload() {
			defer func() {
				_ = client.Delete(ctx, object.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
			}()
		} else if object.GetKind() == "Namespace" {
			until(ctx, giveUp, func() bool {
				_, err := c.Client.CoreV1().ServiceAccounts(tr.Name).Get(ctx, "default", metav1.GetOptions{})
				return err == nil
			})
		}
	}
	subject := []string{strings.ToLower(tr.workload().GetKind()) + "/app", "-n", tr.Name, "-o", "json"}
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	tr.wait = launch(waiting, c, "", append([]string{"wait", "--timeout", "0"}, subject...)...)
	if !until(ctx, giveUp, func() bool { tr.outcome = o.outcomeIn(tr.Name); return tr.outcome.known }) {
		return fmt.Errorf("the pod neither runs nor fails: %s", tr.outcome.said)
	}
	patience := giveUp / 2
	if tr.outcome.fails && tr.MayClear {
		patience = waitsOn
	}
	tr.stopped = until(ctx, patience, tr.wait.hasEnded)
	stopWaiting()
	tr.wait.end()
	if tr.outcome.fails {
		// A kubelet writes a pod's events apart from its status.
		time.Sleep(eventsTake)
	}
	tr.why = launch(ctx, c, "", append([]string{"why", "--no-next-restart"}, subject...)...).end()
	if later := o.outcomeIn(tr.Name); later.fails && !tr.outcome.fails {
		tr.outcome = later
	}
	return nil
}

// until reports whether a condition came true in time.
func until(ctx context.Context, limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); time.Sleep(200 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (tr *trial) disagree(format string, args ...any) {
	tr.disagreements = append(tr.disagreements, fmt.Sprintf(format, args...))
}

func codesOf(findings []reportv1.Finding, severities ...finding.Severity) (codes []finding.Code) {
	for _, found := range findings {
		if slices.Contains(severities, found.Severity) {
			codes = append(codes, found.Code)
		}
	}
	return codes
}

func (tr *trial) compare() {
	if line := tr.wait.repeatedLine(); line != "" {
		tr.disagree("wait repeats %q", line)
	}
	if tr.outcome.fails {
		tr.compareFailure()
		return
	}
	if codes := codesOf(slices.Concat(tr.offline, tr.withImages), finding.Error); len(codes) > 0 {
		tr.disagree("check fails a pod that runs")
	}
	if tr.why.code != 0 {
		tr.disagree("why exits %d on a pod that runs", tr.why.code)
	}
	if tr.wait.code != 0 {
		tr.disagree("wait does not pass a pod that runs")
	}
}

func (tr *trial) compareFailure() {
	foreseen := codesOf(tr.offline, finding.Error)
	switch {
	case tr.Foresight == conformance.ByManifest && len(foreseen) == 0:
		tr.disagree("check has no error")
	case tr.Foresight == conformance.ByRegistry && len(codesOf(tr.withImages, finding.Error)) == 0:
		tr.disagree("check --images has no error")
	case tr.Foresight == conformance.Doubtful && len(codesOf(tr.withImages, finding.Error, finding.Warning)) == 0:
		tr.disagree("check --images has no warning")
	}
	// What may clear is a warning for its first minutes.
	severities := []finding.Severity{finding.Error}
	if tr.MayClear {
		severities = append(severities, finding.Warning)
	}
	explains := func(command string, r *run) {
		codes := codesOf(r.findings(), severities...)
		isForeseen := func(code finding.Code) bool { return slices.Contains(foreseen, code) }
		if len(codes) == 0 || slices.Contains(codes, finding.NotReadyYet) {
			tr.disagree("%s has no cause, and exits %d", command, r.code)
		} else if len(foreseen) > 0 && !slices.ContainsFunc(codes, isForeseen) {
			tr.disagree("%s has another cause than check", command)
		}
	}
	explains("why", tr.why)
	if tr.stopped && tr.wait.code == 0 {
		tr.disagree("wait passes it")
	} else if tr.stopped {
		explains("wait", tr.wait)
	} else if !tr.MayClear {
		tr.disagree("wait does not stop")
	}
}

func (tr *trial) report(t *testing.T) {
	heading := fmt.Sprintf("seed %d (%s): %s", tr.Seed, strings.Join(tr.Traits, "; "), tr.outcome.said)
	if len(tr.disagreements) == 0 {
		t.Logf("%.400s\n  check: %v %v", heading, codesOf(tr.withImages, finding.Error), codesOf(tr.withImages, finding.Warning))
		return
	}
	lines := slices.Concat([]string{heading}, tr.disagreements)
	describe := func(command string, findings []reportv1.Finding) {
		for _, found := range findings {
			lines = append(lines, fmt.Sprintf("  %s: %s %s: %s (%s)", command, found.Severity, found.Code, found.Message, found.MayClear))
		}
	}
	describe("check --images", tr.withImages)
	if tr.why != nil {
		describe("why", tr.why.findings())
		describe("wait", tr.wait.findings())
		lines = append(lines, tr.why.stderr.String()+tr.wait.stderr.String())
	}
	if *showFlag {
		lines = append(lines, stream([]*unstructured.Unstructured{tr.workload()}))
	}
	t.Error(strings.Join(lines, "\n"))
}

func summarize(trials []*trial) string {
	counts := map[string]int{}
	var delays []time.Duration
	for _, tr := range trials {
		errors, warnings := len(codesOf(tr.withImages, finding.Error)), len(codesOf(tr.withImages, finding.Warning))
		for what, holds := range map[string]bool{
			"scenarios":                          true,
			"scenarios that agree":               len(tr.disagreements) == 0,
			"pods that run":                      tr.outcome.known && !tr.outcome.fails,
			"pods that run, with a warning":      tr.outcome.known && !tr.outcome.fails && warnings > 0,
			"pods that fail":                     tr.outcome.fails,
			"pods that fail, with an error":      tr.outcome.fails && errors > 0,
			"pods that fail, with a warning":     tr.outcome.fails && errors == 0 && warnings > 0,
			"pods that fail, at which wait ends": tr.outcome.fails && tr.stopped,
		} {
			if holds {
				counts[what]++
			}
		}
		if tr.outcome.fails && tr.stopped && len(codesOf(tr.offline, finding.Error)) > 0 {
			delays = append(delays, tr.wait.endedAt.Sub(tr.outcome.firstSign).Round(100*time.Millisecond))
		}
	}
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "\n%5d %s", counts[what], what)
	}
	if slices.Sort(delays); len(delays) > 0 {
		fmt.Fprintf(&text, "\nfrom the kubelet's first sign of a foreseen failure to the end of wait: median %s, longest %s",
			delays[len(delays)/2], delays[len(delays)-1])
	}
	return text.String()
}

func TestASeedAlwaysGivesTheSameScenario(t *testing.T) {
	for seed := range 300 {
		if !reflect.DeepEqual(conformance.GenerateStart(seed), conformance.GenerateStart(seed)) {
			t.Errorf("seed %d gives two scenarios", seed)
		}
	}
}
