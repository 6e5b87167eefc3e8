package start

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var envUnusable = finding.Define(finding.Entry{
	Code:    "env-unusable",
	Summary: "A value cannot be given to a process as a variable or an argument.",
	Explanation: `Linux takes no variable or argument with a NUL byte, or of more than 128 KiB. The runtime damages or refuses a value that ` +
		`is not UTF-8. Most often a Secret holds a binary file, or a value that was not encoded in base64. ` +
		`A snapshot holds no values, so willrun sees only those of the input, a dump or a live cluster.`,
	Advice: "Mount the value as a file, or correct it.",
})

func init() {
	Rules.Add(rule{Code: envUnusable, Stage: finding.Start, Reads: dataReads(), Check: checkEnvironment})
	showsAs(envUnusable, `environment variable|nul byte|setenv|invalid UTF-8|argument list too long|FileKeyRef|couldn't parse env file`)
}

// longestString is the kernel's MAX_ARG_STRLEN, without the closing NUL.
const longestString = 128<<10 - 1

func checkEnvironment(v *rules.View, pod *Pod) {
	for container, path := range pod.containers() {
		e := pod.environmentOf(v, container)
		for _, name := range slices.Sorted(maps.Keys(e.variables)) {
			found := e.variables[name]
			if severity, fault := stringFault(name + "=" + found.value); found.isKnown && fault != "" {
				if found.source != "" {
					fault = "comes from " + found.source + ", and " + fault
				}
				pod.addOnLinux(v, finding.Finding{
					Severity: severity, Field: path + "." + found.field,
					Message: fmt.Sprintf("the variable %s of container %s %s", name, container.Name, fault),
				})
			}
		}
		for i, word := range slices.Concat(container.Command, container.Args) {
			field := fmt.Sprintf("%s.command[%d]", path, i)
			if i >= len(container.Command) {
				field = fmt.Sprintf("%s.args[%d]", path, i-len(container.Command))
			}
			if word, isKnown := e.expand(word); isKnown && len(word) > longestString {
				_, fault := stringFault(word)
				pod.addOnLinux(v, finding.Finding{
					Severity: finding.Error, Field: field, Message: fmt.Sprintf("an argument of container %s %s", container.Name, fault),
				})
			}
		}
		checkEnvFiles(v, pod, container, path)
	}
}

func stringFault(text string) (finding.Severity, string) {
	switch {
	case len(text) > longestString:
		return finding.Error, "is longer than the 128 KiB that Linux allows"
	case strings.Contains(text, "\x00"):
		return finding.Error, "holds a NUL byte"
	case !utf8.ValidString(text):
		// Some releases of the kubelet refuse it, and the others let the runtime replace those bytes.
		return finding.Warning, "is not UTF-8 text"
	}
	return "", ""
}

// checkEnvFiles finds a variable that is read from a volume into which nothing has written yet.
func checkEnvFiles(v *rules.View, pod *Pod, container *corev1.Container, path string) {
	for i, written := range container.Env {
		if written.ValueFrom == nil || written.ValueFrom.FileKeyRef == nil {
			continue
		}
		if ref := written.ValueFrom.FileKeyRef; !ptr.Deref(ref.Optional, false) && !pod.mayBeFilled(ref.VolumeName, container) {
			v.Add(finding.Finding{
				Severity: finding.Error, Field: fmt.Sprintf("%s.env[%d]", path, i),
				Message: fmt.Sprintf("the variable %s of container %s is read from volume %s, into which no other container writes",
					written.Name, container.Name, ref.VolumeName),
				Advice: "Have an init container write the file.",
			})
		}
	}
}
