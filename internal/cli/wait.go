package cli

import (
	"cmp"
	"errors"
	"os/exec"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
	"github.com/willrun/willrun/internal/wait"
)

type waitFlags struct {
	kubectl    *kubectlFlags
	output     outputFlags
	goal       *choice
	engines    *engineFlags
	config     *configFlags
	options    wait.Options
	namespace  string
	everywhere bool
	save       string
	quiet      bool
}

func newWait(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait [KIND/NAME...] [-- COMMAND...]",
		Short: "Wait until workloads are ready, and stop as soon as it is known that they never will be",
		Long: `Watches workloads until they are ready or complete. If a failure will not clear by itself, it stops within
seconds and prints the cause. If a failure may clear, it keeps waiting until --timeout.
Pods count as ready once they have stayed ready, with no restart, for --settle.

KIND/NAME is as for why, and need not exist yet. Without it, willrun waits for every workload of the namespace.
With a COMMAND, such as an installer or a test, it waits for the workloads that the command creates or changes.

Exit codes: 0 all is ready; 1 a failure, a time-out, or COMMAND failed; 2 willrun could not do its job.`,
		Example: `  willrun wait deployment/web -n shop --timeout 5m
  willrun wait job/migrate daemonset/agent
  willrun wait -A --save evidence.yaml.gz -- helm install agent ./chart --atomic`,
	}
	f := &waitFlags{kubectl: addKubectlFlags(cmd), output: addOutputFlags(cmd, scrubber), engines: addEngineFlags(cmd, scrubber)}
	f.goal = addChoice(cmd, "for", "",
		"what to wait for (with complete, a bare Pod that can end must have; with outcome, an add-on must have done its work)",
		"ready", "complete", "outcome")
	f.config = addConfigFlags(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.namespace, "namespace", "n", "", "the namespace to look in")
	flags.BoolVarP(&f.everywhere, "all-namespaces", "A", false, "look in all namespaces")
	flags.DurationVar(&f.options.Timeout, "timeout", 10*time.Minute,
		"how long to wait, or 0 for ever; unless it is given, it counts from COMMAND's end")
	flags.DurationVar(&f.options.Settle, "settle", wait.DefaultSettle,
		"how long pods must have stayed ready, with no restart; with 0, a crash loop can pass")
	flags.IntVar(&f.options.Restarts, "restarts", diagnose.DefaultRestarts, "after how many restarts a crash loop counts as lasting")
	flags.StringVar(&f.save, "save", "", "write a snapshot to this `file` at the end, with what has been removed meanwhile")
	flags.BoolVar(&f.options.KeepGoing, "keep-going", false, "after a failure, let COMMAND run to its end")
	flags.BoolVar(&f.options.NoLogs, "no-logs", false, "read no container's log")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "write no progress to standard error")
	completions := &targetFlags{kubectl: f.kubectl}
	completeFlag(cmd, "namespace", completions.namespaceNames)
	cmd.ValidArgsFunction = offer(completions.workloadNames)
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		var command []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			if arguments, command = arguments[:dash], arguments[dash:]; len(command) == 0 {
				return usageError(cmd, "name a command to run after --")
			}
		}
		if err := f.validate(cmd, arguments, command); err != nil {
			return err
		}
		return f.run(cmd, arguments, command)
	}
	return cmd
}

func (f *waitFlags) validate(cmd *cobra.Command, arguments, command []string) error {
	subjects, err := diagnose.ParseSubjects(arguments, "")
	switch {
	case err != nil:
		return usageError(cmd, "%s", err)
	case slices.ContainsFunc(subjects, func(subject diagnose.Subject) bool { return subject.Kind == "PersistentVolumeClaim" }):
		return usageError(cmd, "name the workload that mounts the claim")
	case f.options.Timeout < 0:
		return usageError(cmd, "--timeout cannot be negative")
	case f.options.Settle < 0:
		return usageError(cmd, "--settle cannot be negative")
	case f.options.Restarts < 1:
		return usageError(cmd, "--restarts must be at least 1")
	case f.options.KeepGoing && len(command) == 0:
		return usageError(cmd, "--keep-going is about a command: name one after --")
	case f.save == "-":
		return usageError(cmd, "--save needs a file, since the report goes to standard output")
	case f.save != "" && f.output.files.has(f.save):
		return usageError(cmd, "--save and --report name the same file, %s", f.save)
	case f.save != "":
		return snapshot.CheckPath(f.save)
	}
	return nil
}

func (f *waitFlags) run(cmd *cobra.Command, arguments, command []string) error {
	settings, err := f.config.load(cmd)
	if err != nil {
		return err
	}
	contexts, err := f.kubectl.chosenContexts(cmd)
	if err != nil {
		return err
	}
	described := liveMemberFor(settings, cmp.Or(f.kubectl.overrides.CurrentContext, contexts[0]))
	options := f.options
	if options.Engine, err = f.engines.engineFor(settings, described); err != nil {
		return err
	}
	client, contextNamespace, err := f.kubectl.connect(cmd)
	if err != nil {
		return err
	}
	namespace := cmp.Or(f.namespace, contextNamespace)
	options.Target = target.Options{Name: described.Name, Client: client, Namespace: namespace, Config: settings}
	options.Ignore = ignoresOf(cmd, settings).Drop
	options.Complete, options.Outcome = f.goal.value == "complete", f.goal.value == "outcome"
	scope := namespace
	if f.everywhere {
		scope = ""
	}
	if options.Subjects, err = diagnose.ParseSubjects(arguments, scope); err != nil {
		return err
	}
	options.Progress = func(line string) {
		if !f.quiet {
			cmd.PrintErrln("willrun: " + report.Plain(line))
		}
	}
	if len(command) > 0 {
		options.Command, options.TimeoutAfterCommand = f.command(cmd, command), !cmd.Flags().Changed("timeout")
	}
	if f.save != "" {
		options.Save = func(seen []kube.Object) error {
			taken, err := snapshot.Capture(cmd.Context(), client, snapshot.Options{
				Namespace: namespace, Needs: snapshotNeeds(options.Engine.Profiles, settings), PolicyNeeds: kyvernoNeeds, Seen: seen,
			})
			if err == nil {
				err = taken.WriteFile(cmd.Context(), f.save)
			}
			if err == nil && !f.quiet {
				summarizeSnapshot(cmd, &taken.Header, f.save)
			}
			return err
		}
	}
	result, err := wait.Wait(cmd.Context(), options)
	if result == nil {
		return err
	}
	// The cause is worth having even if the snapshot could not be written.
	if delivered := f.output.deliver(cmd, result); err == nil || delivered != nil && !errors.As(delivered, new(exitCode)) {
		return delivered
	}
	return err
}

func (f *waitFlags) command(cmd *cobra.Command, words []string) *exec.Cmd {
	command := exec.Command(words[0], words[1:]...)
	command.Stdin, command.Stdout, command.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), unscrubbed(cmd.ErrOrStderr())
	if f.output.format.value != "text" {
		command.Stdout = command.Stderr // Standard output is the document's.
	}
	return command
}
