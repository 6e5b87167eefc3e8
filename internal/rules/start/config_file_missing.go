package start

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var configFileMissing = finding.Define(finding.Entry{
	Code:    "config-file-missing",
	Summary: "A flag names a configuration file that the mounted ConfigMap or Secret does not have.",
	Explanation: `Such a volume is read-only, and hides what the image has under its path. ` +
		`Most programs exit without their file. A few go on with their defaults, so it is a warning.`,
	Advice: "Correct the flag, the key's name, or the volume's items.",
})

func init() {
	Rules.Add(rule{Code: configFileMissing, Stage: finding.Start, Reads: dataReads(), Check: checkConfigFiles})
	showsAs(configFileMissing, `no such file or directory`)
}

var (
	configFlag = regexp.MustCompile(`(?i)^--?(conf|config|configuration)([._-]?(file|path))?$`)
	// onePath leaves out lists, patterns and variables.
	onePath = regexp.MustCompile(`^[\w./-]+$`)
)

func checkConfigFiles(v *rules.View, pod *Pod) {
	if pod.Predicted {
		return
	}
	for container, at := range pod.containers() {
		words := slices.Concat(container.Command, container.Args)
		for i, word := range words {
			flag, value, hasValue := strings.Cut(word, "=")
			if !hasValue && i+1 < len(words) {
				value = words[i+1]
			}
			if !configFlag.MatchString(flag) || !onePath.MatchString(value) {
				continue
			}
			name := resolve(container, value)
			m := pod.mountsOf(v, container, at).covering(name)
			if name == "" || m == nil || m.payload == nil || m.at(name) != noEntry {
				continue
			}
			// Some programs add the extension themselves.
			files := m.payload().names()
			if !slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, m.inVolume(name)+".") }) {
				pod.addOnLinux(v, finding.Finding{
					Severity: finding.Warning, Field: m.field,
					Message: fmt.Sprintf("container %s is given %s %s, and %s has only %s",
						container.Name, flag, name, m, prose.Few(files, 3)),
				})
			}
		}
	}
}
