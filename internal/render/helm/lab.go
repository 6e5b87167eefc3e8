package helm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/values"
)

// labChart describes the job's chart for experiments.
func (job Job) labChart() values.Chart {
	job.experiment = true
	described := values.Chart{Render: func(given map[string]any, when values.Situation) ([]*manifest.Object, error) {
		changed := job
		changed.SkipSchema = job.SkipSchema || !when.WithSchema
		// Argo CD renders every sync as an install.
		changed.Upgrade = job.Upgrade != (when.OtherAction && !job.TemplateOnly)
		changed.Target.APIVersions = slices.Concat(job.Target.APIVersions, when.MoreAPIs)
		rendered, err := changed.run(given)
		return rendered.withNotes(), err
	}}
	described.Defaults = describeChart(job.Chart.Chart, nil, &described)
	return described
}

// describeChart adds a chart's templates and conditions, and returns its defaults with those of all its subcharts.
// Helm's own coalescing leaves out the subcharts that are off.
func describeChart(chart *chartv2.Chart, prefix values.Path, described *values.Chart) map[string]any {
	for _, template := range chart.Templates {
		described.Templates = append(described.Templates, values.Template{Prefix: prefix, Text: string(template.Data)})
	}
	defaults := map[string]any{}
	for _, subchart := range chart.Dependencies() {
		uses := slices.DeleteFunc(slices.Clone(chart.Metadata.Dependencies), func(use *chartv2.Dependency) bool {
			return use.Name != subchart.Name()
		})
		if len(uses) == 0 {
			uses = []*chartv2.Dependency{{Name: subchart.Name()}}
		}
		for _, use := range uses {
			name := cmp.Or(use.Alias, use.Name)
			under := slices.Concat(prefix, values.PathOf(name))
			if strings.EqualFold(subchart.Metadata.Type, "library") {
				// A library's templates are called with its parent's values.
				under = prefix
			}
			own := describeChart(subchart, under, described)
			defaults[name] = own
			if global, found := own[common.GlobalKey].(map[string]any); found {
				defaults = loader.MergeMaps(defaults, map[string]any{common.GlobalKey: global})
			}
			for condition := range strings.SplitSeq(use.Condition, ",") {
				if condition = strings.TrimSpace(condition); condition != "" {
					on := slices.Concat(prefix, values.PathOf(strings.Split(condition, ".")...))
					described.Conditions = append(described.Conditions, values.Condition{Subchart: under, Switch: on})
				}
			}
		}
	}
	return loader.MergeMaps(defaults, chart.Values)
}

// withNotes is all, and NOTES.txt as one more object: a value that only the notes show still does something.
func (c *Rendered) withNotes() []*manifest.Object {
	if c == nil {
		return nil
	}
	text, _ := json.Marshal(map[string]string{"text": c.notes})
	notes := &manifest.Object{Document: manifest.Document{JSON: text}, GVK: schema.GroupVersionKind{Kind: "NOTES.txt"}}
	return append(c.All(), notes)
}
