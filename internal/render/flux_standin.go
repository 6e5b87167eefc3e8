package render

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
)

// unknownValue is a HelmRelease's targetPath for which the stand-in was set.
type unknownValue struct {
	owner finding.Object
	path  string
}

// DoubtStandIns turns an error about the stand-in of an unknown value into a gap, since the real value may be sound.
func (p *Plan) DoubtStandIns(result *finding.Cluster) {
	holders := p.holdersOfStandIns()
	if len(holders)+len(p.unknownValues) == 0 {
		return
	}
	doubted, failing := map[finding.Object]bool{}, map[finding.Object]bool{}
	for i, found := range result.Findings {
		if !found.IsError() {
			continue
		}
		field := gjson.GetBytes(holders[found.Object], gjsonPath(found.Field)).Str
		if !strings.Contains(found.Message+field, standIn) && !slices.Contains(p.unknownValues, unknownValue{found.Object, found.Value}) {
			failing[found.Object] = true
			continue
		}
		doubted[found.Object], result.Findings[i].Severity = true, finding.Warning
		result.Findings[i].Advice = "Nothing, if the real value is sound. --assume gives willrun the ConfigMap or Secret that holds it."
		result.Gaps = append(result.Gaps, finding.Gap{
			What: found.Object.String(), Why: "it is refused with " + standIn + " in the place of a value that is not known here", Blocking: true,
		})
	}
	for i, workload := range result.Workloads {
		if doubted[workload.Object] && !failing[workload.Object] {
			result.Workloads[i].Verdict = finding.Unknown
		}
	}
}

// holdersOfStandIns gives the JSON of the objects that have one.
func (p *Plan) holdersOfStandIns() map[finding.Object][]byte {
	holders := map[finding.Object][]byte{}
	for _, step := range p.Steps {
		for _, object := range step.Objects {
			if bytes.Contains(object.JSON, []byte(standIn)) {
				holders[keyOf(object, step.Namespace).object()] = object.JSON
			}
		}
	}
	return holders
}

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

// gjsonPath rewrites a field such as containers[0].resources.limits[nvidia.com/gpu].
func gjsonPath(field string) string {
	return subscript.ReplaceAllStringFunc(field, func(key string) string { return "." + gjson.Escape(key[1:len(key)-1]) })
}
