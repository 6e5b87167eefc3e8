package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// allCommands returns the root, as the program sets it up, and then every command under it.
func allCommands() []*cobra.Command {
	commands := []*cobra.Command{newRoot(nil)}
	followProgramName(commands[0], []string{"willrun"})
	for i := 0; i < len(commands); i++ {
		commands[i].InitDefaultHelpFlag()
		commands = append(commands, commands[i].Commands()...)
	}
	return commands
}

var (
	// invocation matches willrun's arguments where a shell would take it for a command, up to where they end.
	invocation = regexp.MustCompile("(?m)(?:^ *|^ *- |\\$ |run: |[|&(`] ?)willrun ((?:[^|&;>#`)\\n\\\\]|\\\\\\n)+)")
	flagWord   = regexp.MustCompile(`^--?[a-zA-Z][a-z0-9-]*`)
)

// checkInvocations holds each command line in a text to the flags of its command.
func checkInvocations(t *testing.T, root *cobra.Command, where, text string) {
	for _, match := range invocation.FindAllStringSubmatch(text, -1) {
		words := strings.Fields(match[1])
		if dash := slices.Index(words, "--"); dash >= 0 {
			words = words[:dash]
		}
		cmd, _, err := root.Find(words)
		for _, word := range words {
			name := flagWord.FindString(word)
			switch {
			case name == "":
			case err != nil:
				t.Errorf("%s: `willrun %s` is no command", where, match[1])
			case len(name) == 2 && cmd.Flags().ShorthandLookup(name[1:]) == nil, len(name) > 2 && cmd.Flags().Lookup(name[2:]) == nil:
				t.Errorf("%s: `%s` has no flag %s", where, cmd.CommandPath(), name)
			}
		}
	}
}

func TestEveryHelpHasExamplesWithFlagsThatExist(t *testing.T) {
	commands := allCommands()
	for _, cmd := range commands {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) || !strings.Contains(cmd.UsageString(), "Examples:\n  ") {
			t.Errorf("`%s --help` shows no example of itself", cmd.CommandPath())
		}
		checkInvocations(t, commands[0], "the help of "+cmd.CommandPath(), cmd.Example+"\n"+cmd.Long)
	}
}

func manualPages(t *testing.T) map[string]string {
	tasks, _ := filepath.Glob("../../docs/*.md")
	paths, _ := filepath.Glob("../../docs/*/*.md")
	paths = append(paths, tasks...)
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Base(path)] = string(text)
	}
	return pages
}

// othersFlags are those of other programs that the manual names on their own.
var othersFlags = []string{
	"enable-dns", "enable-helm", "exempt-namespace", "audit-chunk-size", "audit-match-kind-only", "enablePolicyException",
	"exceptionNamespace", "nototals", "name", "repo-", "expendable-pods-priority-cutoff", "max-nodes-total", "enable-k8s-native-validation",
	"enable-generator-resource-expansion", "enable-referential-rules", "disable-opa-builtin",
	"default-service-account", "feature-gates", "load-restrictor", "no-cross-namespace-refs", "no-remote-bases", "prune",
	"dry-run", "show-managed-fields", "watch-all-namespaces", "watch-label-selector",
}

func TestTheManualNamesOnlyFlagsThatExist(t *testing.T) {
	commands, known := allCommands(), slices.Clone(othersFlags)
	for _, cmd := range commands {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	}
	quotedFlag := regexp.MustCompile("`--([a-zA-Z][a-zA-Z0-9-]*)")
	for name, text := range manualPages(t) {
		checkInvocations(t, commands[0], name, text)
		if name == "speed.md" || name == "conformance.md" {
			continue // They describe the measuring programs, which have flags of their own.
		}
		for _, match := range quotedFlag.FindAllStringSubmatch(text, -1) {
			if !slices.Contains(known, match[1]) {
				t.Errorf("%s names --%s, which no command has; if it is another program's, add it to othersFlags", name, match[1])
			}
		}
	}
}

func TestEveryCommandIsInTheListOfCommands(t *testing.T) {
	page := manualPages(t)["commands.md"]
	for _, cmd := range allCommands()[0].Commands() {
		if !regexp.MustCompile("(?m)^\\| \\[?`" + cmd.Name() + "\\b").MatchString(page) {
			t.Errorf("docs/reference/commands.md has no row for %s", cmd.Name())
		}
	}
}
