package helm

import (
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/render/install"
)

// Versions gives the version of each chart and direct subchart that was rendered, by application and name.
func (r Renders) Versions() map[string]map[string]string {
	versions := map[string]map[string]string{}
	for _, chart := range r.charts {
		job := chart.job
		application := job.Owner.String()
		if job.Owner == install.NoOwner {
			application = "release " + job.Release.Namespace + "/" + job.Release.Name
		}
		if versions[application] == nil {
			versions[application] = map[string]string{}
		}
		for _, one := range append([]*chartv2.Chart{job.Chart.Chart}, job.Chart.Dependencies()...) {
			// What follows the plus sign is Flux's, and stands for a digest. An umbrella chart often has its subchart's name.
			name := one.Name()
			if one != job.Chart.Chart {
				name = job.Chart.Name() + "/" + name
			}
			versions[application][name], _, _ = strings.Cut(one.Metadata.Version, "+")
		}
	}
	return versions
}
