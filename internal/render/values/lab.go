// Package values finds out which of a chart's values reaches which rendered field, and which values do not
// do what was meant. It does so by experiment: it changes values, renders again, and compares. The text of
// the templates only suggests what to try first.
package values

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/willrun/willrun/internal/manifest"
)

// Chart is what experiments need of a chart and its release.
type Chart struct {
	// Render must not change the values.
	Render func(values map[string]any, when Situation) ([]*manifest.Object, error)
	// Defaults include those of every subchart, enabled or not.
	Defaults   map[string]any
	Templates  []Template
	Conditions []Condition
}

// Template is the text of a template, whose .Values are those under Prefix.
type Template struct {
	Prefix Path
	Text   string
}

// Condition is a value that switches a subchart on.
type Condition struct{ Subchart, Switch Path }

// Situation is how a render differs from the real one, other than in its values.
type Situation struct {
	// OtherAction makes an install an upgrade, and an upgrade an install.
	OtherAction bool
	// MoreAPIs are served besides the cluster's.
	MoreAPIs []string
	// WithSchema holds the values to the chart's schema, which markers need not meet.
	WithSchema bool
}

// Lab runs experiments on one chart with one set of values. It renders only when asked something, and never
// the same thing twice. It is not safe for concurrent use.
type Lab struct {
	chart    Chart
	given    map[string]any
	baseline []*manifest.Object
	// failure is why the given values do not render.
	failure error

	results map[string]renderResult
	common  *commonResults
	noise   *noise
	hints   *hints
	markers markers
	renders int
	// limit is the count of renders at which the present question is given up, or 0.
	limit int
}

// noise holds the fields that differ in every render. Those in steady differ from the real render, where
// Render has a stand-in for a certificate, but not among experiments.
type noise struct {
	varying map[fieldKey]bool
	steady  map[fieldKey]string
	// renders is what it took to find them.
	renders int
}

type renderResult struct {
	changes []Change
	err     error
}

// NewLab starts from what the given values render, or from why they do not.
func NewLab(chart Chart, given map[string]any, rendered []*manifest.Object, failure error) *Lab {
	return &Lab{
		chart: chart, given: given, baseline: rendered, failure: failure,
		results: map[string]renderResult{}, common: &commonResults{results: map[string]renderResult{}},
	}
}

// Renders counts the renders so far.
func (l *Lab) Renders() int { return l.renders }

// Value returns what the templates see at a path: the given value, else the default.
func (l *Lab) Value(path Path) (any, bool) {
	if value, found := path.In(l.given); found {
		return value, true
	}
	return path.In(l.chart.Defaults)
}

// Try renders with the settings laid over the given values, and returns what that changes. Fields that differ
// between two plain renders are left out.
func (l *Lab) Try(settings ...Setting) ([]Change, error) { return l.try(trial{settings: settings}) }

// trial is one experiment.
type trial struct {
	settings []Setting
	when     Situation
}

func (t trial) with(settings ...Setting) trial {
	return trial{settings: slices.Concat(t.settings, settings), when: t.when}
}

func (l *Lab) try(t trial) ([]Change, error) {
	changes, err := l.run(t)
	if len(changes) == 0 || l.failure != nil {
		return changes, err
	}
	return l.withoutNoise(changes), nil
}

func (l *Lab) withoutNoise(changes []Change) []Change {
	if l.noise == nil {
		l.noise = l.common.noiseOf(func() *noise {
			found := l.measureNoise()
			checksums, renders := l.blindChecksums()
			for _, checksum := range checksums {
				found.varying[checksum.key()] = true
			}
			found.renders += renders
			return found
		})
		l.renders += l.noise.renders
	}
	return filter(changes, func(change Change) bool {
		usual, steady := l.noise.steady[change.key()]
		return !l.noise.varying[change.key()] && (!steady || usual != change.After.Raw)
	})
}

// measureNoise renders the given values again, and once more if that differs from the real render.
// What cannot be rendered again has no noise that could be told.
func (l *Lab) measureNoise() *noise {
	found := &noise{varying: map[fieldKey]bool{}, steady: map[fieldKey]string{}}
	plain := func() []Change {
		found.renders++
		again, err := l.chart.Render(l.given, Situation{})
		if err != nil {
			return nil
		}
		return compare(l.baseline, again)
	}
	for _, change := range plain() {
		found.steady[change.key()] = change.After.Raw
	}
	if len(found.steady) == 0 {
		return found
	}
	for key := range found.steady {
		found.varying[key] = true
	}
	for _, change := range plain() {
		usual, seen := found.steady[change.key()]
		found.varying[change.key()] = !seen || usual != change.After.Raw
	}
	return found
}

var errTooManyRenders = errors.New("too many renders")

// run is try with the noise left in.
func (l *Lab) run(t trial) ([]Change, error) {
	values := Apply(l.given, t.settings)
	key, err := json.Marshal([]any{values, t.when})
	if err != nil {
		return nil, err
	}
	result, known := l.results[string(key)]
	if !known {
		if l.exhausted() {
			return nil, errTooManyRenders
		}
		l.renders++
		result = l.common.resultOf(string(key), func() renderResult {
			rendered, err := l.chart.Render(values, t.when)
			if err != nil {
				return renderResult{err: err}
			}
			return renderResult{changes: compare(l.baseline, rendered)}
		})
		l.results[string(key)] = result
	}
	return result.changes, result.err
}

func (l *Lab) exhausted() bool { return l.limit > 0 && l.renders >= l.limit }

// allow limits the renders until the returned function is called. An outer limit still holds.
func (l *Lab) allow(renders int) (lift func()) {
	outer := l.limit
	if outer == 0 || l.renders+renders < outer {
		l.limit = l.renders + renders
	}
	return func() { l.limit = outer }
}

// changesNothing reports whether the settings are known to leave the render as it is.
func (l *Lab) changesNothing(settings ...Setting) bool {
	changes, err := l.Try(settings...)
	return err == nil && len(changes) == 0
}

// changesSomething reports whether the settings are known to render, and differently.
func (l *Lab) changesSomething(settings ...Setting) bool {
	changes, err := l.Try(settings...)
	return err == nil && len(changes) > 0
}
