package flux

import (
	"fmt"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

var chartVersionUnchanged = finding.Define(finding.Entry{
	Code:    "chart-version-unchanged",
	Summary: "Flux ignores a change to a chart in Git, because its version is the same.",
	Explanation: "Flux builds a chart from a GitRepository or a Bucket again only when the version in Chart.yaml changes, " +
		"or when the HelmRelease's spec.chart does. Until then it keeps the chart that it has, and reports the release as Ready.",
	Advice: "Raise the version in Chart.yaml, or set spec.chart.spec.reconcileStrategy to Revision.",
})

// checkChartIsRebuilt follows source-controller's local builder, which keeps its artifact while the name and version are the same.
func (r *reconciler) checkChartIsRebuilt(spec helmReleaseSpec, chart *source.Chart, release install.Release) {
	if spec.Chart == nil || r.env.Cluster.Target.ChartOfRelease == nil {
		return
	}
	if built := spec.Chart.Spec; built.SourceRef.Kind == "HelmRepository" || built.ReconcileStrategy == "Revision" {
		return
	}
	installed := r.env.Cluster.Target.ChartOfRelease(release, chart.Chart)
	name, version := installed.Name, installed.Version
	withoutBuild := func(version string) string { return strings.Split(version, "+")[0] }
	if !installed.Differs || name != chart.Name() || withoutBuild(version) != withoutBuild(chart.Metadata.Version) {
		return
	}
	owner := r.resource.Identity()
	r.env.Out.AddWarning(chartVersionUnchanged, owner, r.resource.Locate("spec.chart.spec.chart"),
		fmt.Sprintf("chart %s differs from the installed one but is still at version %s, so Flux keeps the installed one", name, version))
	r.env.Out.AddGap(finding.Gap{
		Code: finding.NotRead, Subject: owner, What: "the chart that Flux has built for " + owner.String(), Blocking: true,
		Why: "willrun has checked the changed chart in its place",
	})
}
