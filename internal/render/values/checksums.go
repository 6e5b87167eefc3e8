package values

import (
	"regexp"
	"strings"
)

var (
	digestPattern = regexp.MustCompile(`^[0-9a-f]{32,}$`)
	// hashedPattern finds the values that a template pipes into a checksum.
	hashedPattern = regexp.MustCompile(`\.Values((?:\.\w+)*)[^.\w][^\n}]*sha\d+sum|sha\d+sum[^\n}]*\.Values((?:\.\w+)*)`)
)

// isChecksum reports whether a field is an annotation by which a chart restarts pods when their settings change.
func isChecksum(path Path, text string) bool {
	return path.key(len(path)-2) == "annotations" && digestPattern.MatchString(text)
}

// blindChecksums returns the checksums that any key changes, even one that the chart does not know. They show no value's effect.
func (l *Lab) blindChecksums() (blind []Change, renders int) {
	var strangers []Setting
	for _, template := range l.chart.Templates {
		if !strings.Contains(template.Text, "sum") {
			continue
		}
		for _, match := range hashedPattern.FindAllStringSubmatch(template.Text, -1) {
			hashed := template.Prefix.child(PathOf(keyPattern.FindAllString(match[1]+match[2], -1)...)...)
			stranger := hashed.child("willrunProbe")
			if value, _ := l.Value(hashed); KindOf(value) == "map" && !l.inFreeFormMap(stranger) {
				strangers = append(strangers, Setting{stranger, "probe"})
			}
		}
	}
	if len(strangers) == 0 {
		return nil, 0
	}
	rendered, err := l.chart.Render(Apply(l.given, strangers), Situation{})
	if err != nil {
		return nil, 1
	}
	return filter(compare(l.baseline, rendered), func(change Change) bool { return isChecksum(change.Path, change.After.Str) }), 1
}
