package helm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// Left is a release that a pass has left out.
type Left struct {
	Job
	// Objects renders it for a look at what it holds. Nothing has shown them to the scrubber, so they must not be reported.
	Objects func() ([]*manifest.Object, error)
}

// Releases returns those that the last pass over today's inputs has left out, and those that it has rendered.
func (r *Revision) Releases() (left []Left, rendered []Job) {
	for _, met := range r.met {
		if met.isLeft {
			left = append(left, Left{met.job, sync.OnceValues(func() ([]*manifest.Object, error) { return r.trial.glance(met) })})
		} else {
			rendered = append(rendered, met.job)
		}
	}
	slices.SortFunc(left, func(a, b Left) int {
		return cmp.Or(cmp.Compare(a.Release.Namespace, b.Release.Namespace), cmp.Compare(a.Release.Name, b.Release.Name))
	})
	return left, rendered
}

func (r *Revision) glance(met treatment) ([]*manifest.Object, error) {
	job, lookups := met.job.withAppliedCRDs().withoutTests(), lookupRecord{}
	job.Target, job.SkipSchema = lookups.recording(job.Target), true
	values, err := MergeLayers(job.Layers)
	if err != nil {
		return nil, err
	}
	rendered, err := r.run(job, met, lookups, func() (*Rendered, error) { return job.run(values) })
	if err != nil {
		return nil, err
	}
	return rendered.All(), nil
}

// Trial returns the revision for a pass that only shows whether all pods find room, and whose result is not reported. It takes in
// the releases that the last pass has left out and the cluster lacks. They are unchanged, so they are not searched for faults.
func (r *Revision) Trial() *Revision {
	left := map[install.Release]bool{}
	for _, met := range r.met {
		left[met.job.Release] = left[met.job.Release] || met.isLeft
	}
	r.trial.IsSettled = func(job Job) bool { return left[job.Release] && job.Upgrade }
	r.trial.rough = func(job Job) bool { return left[job.Release] }
	r.trial.Begin()
	return r.trial
}

var testHook = regexp.MustCompile(`helm\.sh/hook"?: *"?test`)

// withoutTests leaves out the templates of tests that nobody runs.
func (job Job) withoutTests() Job {
	isTest := func(file *common.File) bool {
		return !job.RunsTests && strings.HasPrefix(file.Name, "templates/tests/") && testHook.Match(file.Data)
	}
	chart := *job.Chart
	chart.Chart = job.Chart.Copy()
	chart.Templates, job.Chart = slices.DeleteFunc(slices.Clone(chart.Templates), isTest), &chart
	return job
}
