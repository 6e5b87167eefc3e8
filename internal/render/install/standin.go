package install

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
)

// StandIn takes the place of a value that is not known. It is valid in a name, a label and a host.
const StandIn = "willrun-unknown"

// unknownValue is a chart's value for which the stand-in was set.
type unknownValue struct {
	owner finding.Object
	path  string
}

// AddStandIn gives the gap of a value for which the stand-in is used.
func (o *Output) AddStandIn(subject finding.Object, what string) {
	why := "its value is not known here, and " + StandIn + " stands for it"
	o.AddGap(finding.Gap{Code: finding.ValueUnknown, Subject: subject, What: what, Why: why})
}

// AddUnknownValue notes that a value of a resource's chart is the stand-in.
func (o *Output) AddUnknownValue(owner finding.Object, path string) {
	o.unknownValues = append(o.unknownValues, unknownValue{owner, path})
}

// AddUnknownObject notes that an object would be different with the real value of something that its chart has looked up.
func (o *Output) AddUnknownObject(object finding.Object) {
	o.unknownObjects = append(o.unknownObjects, object)
}

// DoubtStandIns turns an error about the stand-in of an unknown value into a gap, since the real value may be sound.
func (p *Plan) DoubtStandIns(result *finding.Cluster) {
	holders := p.holdersOfStandIns()
	if len(holders)+len(p.unknownValues)+len(p.unknownObjects) == 0 {
		return
	}
	doubted, failing := map[finding.Object]bool{}, map[finding.Object]bool{}
	for i, found := range result.Findings {
		if !found.IsError() {
			continue
		}
		field := gjson.GetBytes(holders[found.Object], gjsonPath(found.Field)).Str
		valueIsUnknown := slices.Contains(p.unknownValues, unknownValue{found.Object, found.Value})
		hasStandIn := valueIsUnknown || strings.Contains(found.Message+field, StandIn)
		if !hasStandIn && !slices.Contains(p.unknownObjects, found.Object) {
			failing[found.Object] = true
			continue
		}
		doubted[found.Object], result.Findings[i].Severity = true, finding.Warning
		result.Findings[i].Advice = "Nothing, if the real value is sound. --assume gives willrun the ConfigMap or Secret that holds it."
		if hasStandIn {
			result.Gaps = append(result.Gaps, finding.Gap{
				Code: finding.ValueUnknown, Subject: found.Object, What: found.Object.String(), Blocking: true,
				Why: "it is refused with " + StandIn + " in the place of a value that is not known here",
			})
		}
	}
	for i, workload := range result.Workloads {
		isDoubted := doubted[workload.Object] || slices.Contains(p.unknownObjects, workload.Object)
		if isDoubted && !failing[workload.Object] {
			result.Workloads[i].Verdict = finding.Unknown
		}
	}
}

// holdersOfStandIns gives the JSON of the objects that have one.
func (p *Plan) holdersOfStandIns() map[finding.Object][]byte {
	holders := map[finding.Object][]byte{}
	for _, step := range p.Steps {
		for _, object := range step.Objects {
			if bytes.Contains(object.JSON, []byte(StandIn)) {
				holders[KeyOf(object, step.Namespace).Object()] = object.JSON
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
