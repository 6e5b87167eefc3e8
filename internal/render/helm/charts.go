package helm

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// Renders are the charts of a plan, with their values.
type Renders struct{ charts []*ChartValues }

// RendersIn returns the charts that Render has recorded.
func RendersIn(out *install.Output) (renders Renders) {
	for _, chart := range out.Charts {
		renders.charts = append(renders.charts, chart.(*ChartValues))
	}
	return renders
}

// Charts returns the charts that were rendered, and then those that a value keeps from it.
func (r Renders) Charts() []*ChartValues {
	var rendered, failed []*ChartValues
	for _, chart := range r.charts {
		if chart.failed {
			failed = append(failed, chart)
		} else {
			rendered = append(rendered, chart)
		}
	}
	return append(rendered, failed...)
}

// Fork returns charts that one cluster may experiment on.
func (r Renders) Fork() (fork Renders) {
	for _, chart := range r.charts {
		own := *chart
		own.Lab = chart.Lab.Fork()
		fork.charts = append(fork.charts, &own)
	}
	return fork
}

// Exceeded returns the limit at which an experiment on a chart's values ran away, or nil. To a Lab that is only
// a render that fails, so whoever makes experiments asks afterwards.
func (r Renders) Exceeded() error {
	for _, chart := range r.charts {
		if err := chart.job.exceeded(); err != nil {
			return err
		}
	}
	return nil
}

// ChartOf returns the values of the chart that renders an object, and the object as the chart renders it.
// Both are nil for an object of no chart.
func (r Renders) ChartOf(about finding.Object) (*ChartValues, *manifest.Object) {
	for _, chart := range slices.Backward(r.charts) {
		for _, object := range chart.objects {
			inNamespace := about.Namespace == "" || about.Namespace == cmp.Or(object.Namespace, chart.job.Release.Namespace)
			if object.GVK.Kind == about.Kind && object.Name == about.Name && inNamespace {
				return chart, object
			}
		}
	}
	return nil, nil
}

// ValueOf returns the dotted path of the value, given or default, that fills a field of a rendered object, or "".
func (r Renders) ValueOf(about finding.Object, field string) string {
	if chart, object := r.ChartOf(about); chart != nil {
		if paths := chart.Lab.ValuesOf(object, field); len(paths) > 0 {
			return paths[0].String()
		}
	}
	return ""
}
