package cli

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/report"
)

// completionTime is how long a shell is kept waiting for a cluster or a snapshot.
const completionTime = 5 * time.Second

// offer completes a word from a list of names. What cannot be read gives no names, and no message.
func offer(names func(cmd *cobra.Command, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		fitting := only(names(cmd, typed), func(name string) bool { return strings.HasPrefix(name, typed) && report.Plain(name) == name })
		slices.Sort(fitting)
		return slices.Compact(fitting), cobra.ShellCompDirectiveNoFileComp
	}
}

func completeFlag(cmd *cobra.Command, flag string, names func(cmd *cobra.Command, typed string) []string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, offer(names))
}

// addCompletionCommand adds cobra's command now and not at the start of the run, so that its help can have examples.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"bash":       "  source <(willrun completion bash)",
		"zsh":        "  source <(willrun completion zsh)",
		"fish":       "  willrun completion fish | source",
		"powershell": "  willrun completion powershell | Out-String | Invoke-Expression",
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print the script that completes commands, flags, contexts, namespaces and codes in a shell"
	for _, shell := range completion.Commands() {
		shell.Example = examples[shell.Name()]
		completion.Example = strings.TrimPrefix(completion.Example+"\n"+shell.Example, "\n")
	}
}

func (k *kubectlFlags) contextNames(*cobra.Command, string) []string {
	raw, _ := k.loader("").RawConfig()
	return slices.Collect(maps.Keys(raw.Contexts))
}

func (t *targetFlags) namespaceNames(cmd *cobra.Command, _ string) []string {
	return t.namesIn(cmd, func(c *cluster.Cluster, _ string) (names []string) {
		for _, namespace := range c.List(schema.GroupKind{Kind: "Namespace"}, "") {
			names = append(names, namespace.GetName())
		}
		return names
	})
}

// workloadNames are the KIND/NAME of the workloads in the namespace.
func (t *targetFlags) workloadNames(cmd *cobra.Command, _ string) []string {
	chosen, _ := cmd.Flags().GetString("namespace")
	return t.namesIn(cmd, func(c *cluster.Cluster, namespace string) (names []string) {
		if chosen != "" {
			namespace = chosen
		}
		c.FallBackTo(namespace)
		for group, kinds := range map[string][]string{"apps": {"DaemonSet", "Deployment", "StatefulSet"}, "batch": {"CronJob", "Job"}} {
			for _, kind := range kinds {
				for _, workload := range c.List(schema.GroupKind{Group: group, Kind: kind}, namespace) {
					names = append(names, strings.ToLower(kind)+"/"+workload.GetName())
				}
			}
		}
		return names
	})
}

// namesIn reads names from the first cluster that the command would be about. The namespace is a live one's default.
func (t *targetFlags) namesIn(cmd *cobra.Command, read func(c *cluster.Cluster, namespace string) []string) []string {
	about := whatIsInstalled
	if cmd.Name() == "check" || cmd.Name() == "fix" {
		about = whatIsToInstall
	}
	if t.choose(cmd, about) != nil || len(t.members) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Root().Context(), completionTime)
	defer cancel()
	cmd.SetContext(ctx)
	found := make(chan []string, 1)
	go func() {
		defer close(found)
		if c, namespace := t.peek(cmd, t.members[0]); c != nil {
			found <- read(c, namespace)
		}
	}()
	select {
	case names := <-found:
		return names
	case <-ctx.Done():
		return nil
	}
}

func (t *targetFlags) peek(cmd *cobra.Command, m *member) (_ *cluster.Cluster, namespace string) {
	if m.isLive() {
		client, namespace, err := t.kubectl.connectTo(cmd, m.Context)
		if err != nil {
			return nil, ""
		}
		return client.Source(cmd.Context()).Cluster(), namespace
	}
	// Standard input is the terminal, and a pipe can be read only once.
	if info, err := os.Stat(m.Snapshot); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return nil, ""
	}
	c, _, err := snapshot.Load(m.Snapshot, strings.NewReader(""))
	if err != nil {
		return nil, ""
	}
	c.FillIn()
	return c, ""
}

// profileNames are those of the profiles of one kind, or with "" of all.
func (p *profileFlags) profileNames(kind string) (names []string) {
	p.platforms = nil
	profiles, err := p.load()
	if err != nil {
		return nil
	}
	for _, one := range profiles.All() {
		if about := one.About(); kind == "" || about.Kind == kind {
			names = append(names, about.Name)
		}
	}
	return names
}
