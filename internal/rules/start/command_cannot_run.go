package start

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/securitycontext"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var commandCannotRun = finding.Define(finding.Entry{
	Code:    "command-cannot-run",
	Summary: "The program of a container, a probe or a hook cannot be executed.",
	Explanation: `No shell reads a command, so "sleep 3600" as one word is the name of a program. A script from a ConfigMap or Secret ` +
		`needs a mode with the execute bit, and a first line such as #!/bin/sh. A volume also hides what the image has under its path.`,
	Advice: "Correct the command, or the volume that its program is in.",
})

func init() {
	Rules.Add(rule{Code: commandCannotRun, Stage: finding.Start, Reads: dataReads(), Check: checkCommands, Remedy: editPod(mendCommand)})
	showsAs(commandCannotRun, `executable file not found|no such file or directory|permission denied|exec format error|is a directory|`+
		`not a directory|PostStartHook|exit code (1|2|126|127|255)\b`)
}

// command is what a container, a probe or a hook executes.
type command struct {
	words []string
	// owner is for messages, and field is relative to the container.
	owner, field string
	severity     finding.Severity
}

func commandsOf(spec *corev1.PodSpec, container *corev1.Container) (all []command) {
	if len(container.Command) > 0 {
		words := slices.Concat(container.Command, container.Args)
		all = append(all, command{words, "container " + container.Name, "command", finding.Error})
	}
	for _, h := range handlersOf(spec, container) {
		if h.Exec != nil && len(h.Exec.Command) > 0 {
			owner := fmt.Sprintf("the %s of container %s", h.name, container.Name)
			all = append(all, command{h.Exec.Command, owner, h.field + ".exec.command", h.severity})
		}
	}
	return all
}

var (
	// plainWords is a command line that means the same with a shell and without.
	plainWords = regexp.MustCompile(`^[\w./=:,@%+ -]+$`)
	// severalWords leaves out a path with a space in a folder's name.
	severalWords = regexp.MustCompile(`^[^/\s]+\s|^\S+\s+(/|[^/]*$|-)|^\s`)
	shells       = []string{"sh", "bash", "ash", "dash"}
)

// script returns the file that a shell is told to read or to execute, or "".
func (c command) script() (name string, isExecuted bool) {
	switch {
	case len(c.words) < 2 || !slices.Contains(shells, path.Base(c.words[0])):
	case !strings.HasPrefix(c.words[1], "-"):
		return c.words[1], false
	case len(c.words) > 2 && c.words[1] == "-c" && plainWords.MatchString(strings.TrimSpace(c.words[2])):
		return strings.Fields(strings.TrimPrefix(strings.TrimSpace(c.words[2]), "exec "))[0], true
	}
	return "", false
}

// resolve returns a program's absolute path, or "" if the image or a variable decides it.
func resolve(container *corev1.Container, name string) string {
	switch {
	case strings.Contains(name, "$(") || redact.Is(name) || !strings.Contains(name, "/"):
		return ""
	case path.IsAbs(name):
		return path.Clean(name)
	case path.IsAbs(container.WorkingDir):
		return path.Join(container.WorkingDir, name)
	}
	return ""
}

func checkCommands(v *rules.View, pod *Pod) {
	for container, at := range pod.containers() {
		for _, c := range commandsOf(&pod.Spec, container) {
			found := finding.Finding{Severity: c.severity, Field: at + "." + c.field}
			program := programCheck{pod: pod, container: container, table: pod.mountsOf(v, container, at), isExecuted: true}
			if c.field != "command" {
				// The container's own program may have written into an emptyDir by then.
				for i := range program.table {
					program.table[i].isEmpty = false
				}
			}
			var fault string
			switch first := c.words[0]; {
			case first == "":
				fault, found.Advice = "its first word is empty", "Name the program, or leave the command out."
			case severalWords.MatchString(first):
				fault = fmt.Sprintf("%s is one word, and no program has that name", quoteCommand(first))
				found.Advice = `Make each word an item of the list, or start the list with "sh", "-c".`
			default:
				fault, found.Advice = program.fault(first)
				if script, isExecuted := c.script(); fault == "" && script != "" {
					program.isExecuted, program.byShell = isExecuted, true
					fault, found.Advice = program.fault(script)
				}
			}
			if program.isInDoubt {
				found.Severity = finding.Warning
			}
			if fault != "" {
				found.Message = fmt.Sprintf("%s cannot run its command: %s", c.owner, fault)
				pod.addOnLinux(v, found)
			}
		}
	}
}

// quoteCommand quotes the start of a command line, up to the first word that may be a credential.
func quoteCommand(line string) string {
	const mostWords = 8
	words := strings.Fields(line)
	shown := min(len(words), mostWords)
	for i, secret := range credential.InArguments(words)[:shown] {
		if secret != "" || !harmlessWord.MatchString(words[i]) && i > 0 {
			shown = min(shown, i)
		}
	}
	if shown == len(words) {
		return fmt.Sprintf("%q", line)
	}
	return fmt.Sprintf("%q", strings.Join(words[:shown], " ")+" …")
}

// harmlessWord matches short numbers and words, flags without a value, and paths.
var harmlessWord = regexp.MustCompile(`^(\d{1,6}|-[a-zA-Z]{1,2}|--[a-z-]+|[a-z]{1,8}|\.?/[\w./-]*|[\w-]+\.[a-z]{2,4})$`)

// programCheck judges a file that a container executes, or that its shell reads.
type programCheck struct {
	pod                 *Pod
	container           *corev1.Container
	table               mountTable
	isExecuted, byShell bool
	// isInDoubt is set with a fault that depends on the image.
	isInDoubt bool
}

func (p *programCheck) fault(written string) (fault, advice string) {
	name := resolve(p.container, written)
	m := p.table.covering(name)
	if name == "" || m == nil || m.volume == nil {
		return "", ""
	}
	switch kind := m.at(name); {
	case kind == noEntry:
		return fmt.Sprintf("%s has no file %s", m, name),
			"Correct the path, or mount the volume where it hides nothing that the container needs."
	case kind == folderEntry:
		return fmt.Sprintf("%s is a folder of volume %s", name, m.Name), "Name the file inside it, or mount a single key with subPath."
	case m.payload == nil || m.SubPathExpr != "":
		return "", ""
	}
	load := m.payload()
	f, isKnown := load.files[m.inVolume(name)]
	if !isKnown {
		// Whatever keys the object has, they all get the default mode.
		_, mode := asProjection(m.volume)
		f.mode = ptr.Deref(mode, corev1.ConfigMapVolumeSourceDefaultMode)
	}
	firstLine, _, _ := strings.Cut(f.content, "\n")
	switch may, isSure := p.mayExecute(f.mode); {
	case p.isExecuted && !may:
		fault = fmt.Sprintf("%s has the mode %04o, so its user may not execute it", name, f.mode)
		if p.isInDoubt = !isSure; p.isInDoubt {
			fault += ", unless the image puts that user in root's group"
		}
		return fault,
			fmt.Sprintf("Set defaultMode: 0555 in volume %s, or run the script with its interpreter.", m.Name)
	case !p.isExecuted || f.content == "" || strings.HasPrefix(f.content, "\x7fELF"):
	case !strings.HasPrefix(firstLine, "#!") && !p.byShell:
		return name + " does not start with #!", "Make #!/bin/sh the script's very first line."
	case strings.HasPrefix(firstLine, "#!") && strings.HasSuffix(firstLine, "\r"):
		return name + " has Windows line endings", "Save the script with Unix line endings."
	}
	return "", ""
}

// mayExecute judges a file that root owns, in root's group or the pod's fsGroup. It is not sure where the image decides the group.
func (p *programCheck) mayExecute(mode int32) (may, isSure bool) {
	effective := securitycontext.DetermineEffectiveSecurityContext(p.pod.Pod, p.container)
	if mode&0o111 == 0 || ptr.Deref(effective.RunAsUser, 0) == 0 && !ptr.Deref(effective.RunAsNonRoot, false) {
		return mode&0o111 != 0, true
	}
	// The runtime still holds the container's capabilities when it executes the first program, and the interpreter does not.
	dropped := ptr.Deref(effective.Capabilities, corev1.Capabilities{}).Drop
	overrides := !p.byShell && !slices.ContainsFunc(dropped, func(c corev1.Capability) bool {
		return strings.EqualFold(string(c), "ALL") || strings.EqualFold(string(c), "DAC_OVERRIDE")
	})
	allows := func(bits int32) bool { return bits&0o4 != 0 && (bits&0o1 != 0 || overrides) }
	shared := ptr.Deref(p.pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	switch asMember, asOther := allows(mode>>3), allows(mode); {
	case shared.FSGroup != nil:
		return allows(mode>>3 | 0o4), true
	case ptr.Deref(effective.RunAsGroup, -1) == 0 || slices.Contains(shared.SupplementalGroups, 0):
		return asMember, true
	default:
		return asOther, asOther || !asMember
	}
}

// mendCommand splits a plain command line into words, or lets a script in a volume be executed.
func mendCommand(spec *corev1.PodSpec, found finding.Finding) string {
	container := containerAt(spec, found.Field)
	if container == nil {
		return ""
	}
	split := func(words *[]string) string {
		if first := (*words)[0]; !severalWords.MatchString(first) || !plainWords.MatchString(first) || strings.TrimSpace(first) == "" {
			return ""
		}
		*words = append(strings.Fields((*words)[0]), (*words)[1:]...)
		return "make each word of the command an item of its list"
	}
	if strings.HasSuffix(found.Field, "].command") && len(container.Command) > 0 {
		if summary := split(&container.Command); summary != "" {
			return summary
		}
	}
	for _, h := range handlersOf(spec, container) {
		if strings.HasSuffix(found.Field, h.field+".exec.command") && h.Exec != nil && len(h.Exec.Command) > 0 {
			if summary := split(&h.Exec.Command); summary != "" {
				return summary
			}
		}
	}
	for _, c := range commandsOf(spec, container) {
		if strings.HasSuffix(found.Field, "]."+c.field) {
			script, _ := c.script()
			return allowExecution(spec, container, resolve(container, cmp.Or(script, c.words[0])))
		}
	}
	return ""
}

func allowExecution(spec *corev1.PodSpec, container *corev1.Container, name string) string {
	m := (&Pod{Pod: &corev1.Pod{Spec: *spec}}).mountsOf(nil, container, "").covering(name)
	if name == "" || m == nil || m.payload == nil {
		return ""
	}
	var mode **int32
	var items []corev1.KeyToPath
	switch volume := m.volume; {
	case volume.ConfigMap != nil:
		mode, items = &volume.ConfigMap.DefaultMode, volume.ConfigMap.Items
	case volume.Secret != nil:
		mode, items = &volume.Secret.DefaultMode, volume.Secret.Items
	case volume.Projected != nil:
		mode = &volume.Projected.DefaultMode
	default:
		return ""
	}
	for i, item := range items {
		if path.Clean(item.Path) == m.inVolume(name) && item.Mode != nil {
			mode = &items[i].Mode
		}
	}
	// Whoever may read the file may now execute it, and nobody else gets to read it.
	was := ptr.Deref(*mode, corev1.ConfigMapVolumeSourceDefaultMode)
	if was|was&0o444>>2 == was {
		return ""
	}
	*mode = new(was | was&0o444>>2)
	return fmt.Sprintf("give the files of volume %s the mode %04o", m.Name, **mode)
}
