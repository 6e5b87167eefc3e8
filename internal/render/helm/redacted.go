package helm

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// doubtRedacted finds out whether a render rests on values that a snapshot does not keep, by rendering again with others.
// Most charts look up only their own Secret, to keep its password, and that decides nothing.
func doubtRedacted(out *install.Output, job Job, values map[string]any, rendered *Rendered, lookups lookupRecord) {
	if job.Target.Unserved == nil || len(lookups) == 0 {
		return
	}
	var actual map[finding.Object]string
	for _, asked := range lookups.inOrder() {
		other, redacted := withOtherValues(lookups[asked])
		gap := job.Target.Unserved(asked[0], asked[1], asked[2], asked[3])
		if !redacted || gap == nil {
			continue
		} else if actual == nil {
			actual = decisiveParts(rendered.All(), job.Release.Namespace)
		}
		answers := maps.Clone(lookups)
		answers[asked] = other.(map[string]any)
		experiment := job
		experiment.Target = answers.replaying(job.Target)
		again, err := experiment.run(values)
		var changed map[finding.Object]string
		if err == nil {
			changed = decisiveParts(again.All(), job.Release.Namespace)
			for name, parts := range actual {
				if changed[name] != parts {
					out.AddUnknownObject(name)
				}
			}
		}
		// A comparison with a setting fails for both values alike, so another's ConfigMap counts in any case.
		_, isOwn := actual[gap.Subject]
		isSetting := gap.Subject.Kind == "ConfigMap" && gap.Subject.Name != "" && !isOwn && hasRedactedData(lookups[asked])
		if gap.Blocking = isSetting || !maps.Equal(changed, actual); gap.Blocking {
			out.AddGap(*gap)
		}
	}
}

func hasRedactedData(object map[string]any) bool {
	_, redacted := withOtherValues(object["data"])
	return redacted
}

// withOtherValues returns a copy that has a number in the place of each redacted value, since a number survives `int` too.
func withOtherValues(value any) (other any, redacted bool) {
	replace := func(item any) any {
		item, found := withOtherValues(item)
		redacted = redacted || found
		return item
	}
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, item := range value {
			copied[key] = replace(item)
		}
		return copied, redacted
	case []any:
		copied := slices.Clone(value)
		for i, item := range value {
			copied[i] = replace(item)
		}
		return copied, redacted
	case string:
		const number = "7"
		if strings.Contains(value, redact.Marker) {
			return number, true
		} else if redact.Is(value) {
			return base64.StdEncoding.EncodeToString([]byte(number)), true
		}
	}
	return value, false
}

// decisiveParts gives what can stop each object's pods. Passwords, certificates and their checksums go into the rest.
func decisiveParts(objects []*manifest.Object, namespace string) map[finding.Object]string {
	parts := map[finding.Object]string{}
	for _, object := range objects {
		var text strings.Builder
		writeDecisive(&text, gjson.GetBytes(object.JSON, "spec"))
		parts[install.KeyOf(object, namespace).Object()] = text.String()
	}
	return parts
}

func writeDecisive(text *strings.Builder, value gjson.Result) {
	if value.Type != gjson.JSON {
		text.WriteString(value.Raw + ",")
		return
	}
	for key, item := range value.ForEach {
		if !slices.Contains([]string{"annotations", "args", "command", "env", "caBundle"}, key.Str) {
			text.WriteString(key.Raw)
			writeDecisive(text, item)
		}
	}
}
