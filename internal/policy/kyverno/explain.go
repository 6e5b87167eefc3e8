package kyverno

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

var wording = sync.OnceValue(func() (w struct{ opening, failedAt, podSecurity *regexp.Regexp }) {
	w.opening = regexp.MustCompile(`^(validation (error|failure): |Validation rule '[^']*' failed\. )+`)
	w.failedAt = regexp.MustCompile(`\s*rule \S+ failed at path (\S+)`)
	w.podSecurity = regexp.MustCompile(`\(Forbidden reason: (.*?), field error list: `)
	return w
})

// explain returns Kyverno's message, and the field that it points at. The message is the same for a controller and for
// its pods, so that the two are reported once.
func (v violation) explain(kind string) (reason, field string) {
	template := ""
	if kind == "CronJob" || slices.Contains(podControllers, kind) {
		template = kube.TemplatePath(kind) + "."
	}
	w := wording()
	reason = w.opening.ReplaceAllString(prose.OneLine(v.Message), "")
	var fields []string
	for _, found := range w.failedAt.FindAllStringSubmatch(reason, -1) {
		dotted := fieldOf(found[1])
		field = cmp.Or(field, dotted)
		if inPod := strings.TrimPrefix(dotted, template); inPod != "" && !slices.Contains(fields, inPod) {
			fields = append(fields, inPod)
		}
	}
	reason = w.failedAt.ReplaceAllString(reason, "")
	// Each check of Pod Security goes on to list its fields, in no fixed order.
	var checks []string
	for _, found := range w.podSecurity.FindAllStringSubmatch(reason, -1) {
		checks = append(checks, found[1])
	}
	if len(checks) > 0 {
		slices.Sort(checks)
		reason = reason[:w.podSecurity.FindStringIndex(reason)[0]] + strings.Join(slices.Compact(checks), ", ")
	}
	reason = cmp.Or(strings.TrimRight(reason, ".; "), "the object does not meet it")
	if len(fields) > 0 {
		reason += " (at " + strings.Join(fields, " or ") + ")"
	}
	return reason, field
}

// fieldOf turns /spec/volumes/0/hostPath/ into spec.volumes[0].hostPath.
func fieldOf(path string) string {
	var field strings.Builder
	for step := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
		if _, err := strconv.Atoi(step); err == nil {
			field.WriteString("[" + step + "]")
		} else {
			field.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(field.String(), ".")
}
