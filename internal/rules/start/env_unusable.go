package start

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var envUnusable = finding.Define(finding.Entry{
	Code:    "env-unusable",
	Summary: "A value cannot be given to a process as a variable or an argument.",
	Explanation: `Linux takes no variable or argument with a NUL byte, or of more than 128 KiB. The runtime damages or refuses a ` +
		`value that is not UTF-8. Most often a Secret holds a binary file, or a value that was not encoded in base64. A ` +
		`snapshot holds no values, so willrun sees only those of the input, a dump or a live cluster.`,
	Advice: "Mount the value as a file, or correct it.",
})

func init() {
	Rules.Add(rule{Code: envUnusable, Stage: finding.Start, Reads: dataReads(), Check: checkEnvironment})
	showsAs(envUnusable, `environment variable|nul byte|setenv|invalid UTF-8|argument list too long|FileKeyRef|couldn't parse env file|`+
		`exit code (1|255)\b`)
}

// longestString is the kernel's MAX_ARG_STRLEN, without the closing NUL.
const longestString = 128<<10 - 1

func checkEnvironment(v *rules.View, pod *Pod) {
	for container, path := range pod.containers() {
		e := pod.environmentOf(v, container)
		for _, name := range slices.Sorted(maps.Keys(e.variables)) {
			found := e.variables[name]
			if !found.isKnown {
				continue
			}
			severity, fault := finding.Error, stringFault(name+"="+found.value)
			if fault == "" && !utf8.ValidString(found.value) {
				fault = "is not UTF-8 text"
				if nodes := pod.Candidates(); len(nodes) == 0 || slices.ContainsFunc(nodes, passesAnyBytes) {
					severity = finding.Warning
				}
			}
			if fault == "" {
				continue
			} else if found.source != "" {
				fault = "comes from " + found.source + ", and " + fault
			}
			pod.addOnLinux(v, finding.Finding{
				Severity: severity, Field: path + "." + found.field,
				Message: fmt.Sprintf("the variable %s of container %s %s", name, container.Name, fault),
			})
		}
		for i, word := range slices.Concat(container.Command, container.Args) {
			field := fmt.Sprintf("%s.command[%d]", path, i)
			if i >= len(container.Command) {
				field = fmt.Sprintf("%s.args[%d]", path, i-len(container.Command))
			}
			if word, isKnown := e.expand(word); isKnown && stringFault(word) != "" {
				pod.addOnLinux(v, finding.Finding{
					Severity: finding.Error, Field: field,
					Message: fmt.Sprintf("an argument of container %s %s", container.Name, stringFault(word)),
				})
			}
		}
		checkEnvFiles(v, pod, container, path)
	}
}

func stringFault(text string) string {
	switch {
	case len(text) > longestString:
		return "is longer than the 128 KiB that Linux allows"
	case strings.Contains(text, "\x00"):
		return "holds a NUL byte"
	}
	return ""
}

// refusesBytesUntil is, for a minor release, the last patch that is known to be unable to send a runtime anything but UTF-8.
var refusesBytesUntil = map[uint]uint{34: 3, 35: 0, 36: 0}

// passesAnyBytes reports whether a node's kubelet may hand on a value that is not UTF-8. The runtime then damages or refuses it.
func passesAnyBytes(node *corev1.Node) bool {
	release, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion)
	if err != nil {
		return true
	}
	last, isAffected := refusesBytesUntil[release.Minor()]
	return !isAffected || release.Patch() > last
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
