package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
)

type fixFlags struct {
	job             fix.Job
	target          *targetFlags
	engines         *engineFlags
	scrubber        *scrub.Scrubber
	format          *choice
	chart           string
	write, noDryRun bool
}

func newFix(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix [INPUT... | KIND/NAME...]",
		Short: "Write the least-privilege change that makes it run, proved by checking again",
		Long: `Finds the smallest safe change for what check reports, makes it in memory, and checks again. It prints
the change as a diff with the steps that follow, and writes files only with --write.

It prefers your own values file, Application, HelmRelease, kustomization or manifest; then a patch;
then a narrow change to the cluster's rules, as files under --out. It never changes a cluster.

INPUT is as for check. Without one, fix takes the inputs of .willrun.yaml. To fix something that is
installed, give KIND/NAME, or only -n.
It exits 0 if the change leaves no error, and 1 if something has no safe fix.`,
		Example: `  willrun fix job.yaml
  willrun fix ./chart -f values.yaml -n monitoring --snapshot prod.yaml --write
  willrun fix application.yaml | git apply
  willrun fix daemonset/agent -n monitoring --all-nodes`,
	}
	f := &fixFlags{target: addTargetFlags(cmd).withConfig(cmd), engines: addEngineFlags(cmd, scrubber).withImages(cmd), scrubber: scrubber}
	f.job.Options.AddFlags(cmd.Flags())
	f.target.kubectl.withInstaller()
	f.format = addFormat(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.write, "write", false, "edit the files, all or none")
	flags.StringVar(&f.job.Out, "out", "willrun-fix", "the `folder` for new files: values.yaml, patches/ and cluster/")
	flags.BoolVar(&f.job.AllNodes, "all-nodes", false, "let each DaemonSet reach the nodes that it selects and misses")
	flags.StringArrayVar(&f.job.SwitchOn, "switch-on", nil, "set the `switch` that a value without effect waits for (repeatable)")
	flags.StringVar(&f.chart, "chart", "", "the `chart` of an installed Helm release, where its record does not hold it")
	flags.BoolVar(&f.noDryRun, "no-dry-run", false, noDryRunUsage)
	cmd.RunE = f.run
	return cmd
}

// namesInstalled tells KIND/NAME from a file and from REPO/CHART, by the built-in kinds. A custom resource is named as KIND NAME.
func namesInstalled(arguments []string) bool {
	subjects, err := diagnose.ParseSubjects(arguments, "")
	mayBeChart := strings.ContainsAny(strings.Join(arguments, ""), "/:")
	isCustomKind := func(s diagnose.Subject) bool {
		return mayBeChart && s.Kind != "" && s.Kind != "service" && s.Kind == strings.ToLower(s.Kind)
	}
	isFile := func(argument string) bool {
		_, err := os.Stat(argument)
		return err == nil || manifest.HasManifestExtension(argument)
	}
	return err == nil && !slices.ContainsFunc(subjects, isCustomKind) && !slices.ContainsFunc(arguments, isFile)
}

func (f *fixFlags) run(cmd *cobra.Command, arguments []string) error {
	target := f.target
	installed := namesInstalled(arguments) && (len(arguments) > 0 || target.namespace != "")
	switch {
	case slices.Contains(arguments, "-") && target.readsStdin():
		return usageError(cmd, "standard input can be the input or the cluster, not both")
	case f.chart != "" && !installed:
		return usageError(cmd, "--chart is for an installed release; name a chart as the input")
	case f.job.Out == "":
		return usageError(cmd, "--out needs a folder")
	}
	f.job.Options.Stdin, f.job.Options.Namespace = cmd.InOrStdin(), target.namespace
	sent, err := f.choose(cmd, arguments, installed)
	if err != nil {
		return err
	}
	job := f.job
	job.Inputs, job.Options = sent.inputs, sent.options
	if job.Options.As, err = target.kubectl.installer(cmd); err != nil {
		return err
	}
	if m := target.members[0]; len(target.kubectl.contexts) > 0 || !m.named || !m.isLive() {
		job.Context = m.Context
	}
	target.namespace = sent.options.Namespace
	target.dryRun, target.assume.azure.Offline = !f.noDryRun, job.Options.Offline
	f.followConfig(cmd, &job, arguments)
	var result *fix.Result
	err = target.runOnOne(cmd, f.engines, func(ctx context.Context, run clusterRun) (err error) {
		job.Engine, job.Target, job.Options.Namespace = run.engine, run.target, run.options.Namespace
		if !installed {
			result, err = fix.Run(ctx, job)
			return err
		}
		subjects, _ := diagnose.ParseSubjects(arguments, cmp.Or(run.options.Namespace, "default")) // namesInstalled has parsed them.
		result, err = fix.RunInstalled(ctx, job, subjects, f.chart)
		return err
	})
	if err != nil {
		return err
	}
	return f.deliver(cmd, result)
}

func (f *fixFlags) deliver(cmd *cobra.Command, result *fix.Result) (err error) {
	if f.write {
		if err := result.Write(); err != nil {
			return err
		}
	}
	result = scrub.Value(f.scrubber, result)
	if out := cmd.OutOrStdout(); f.format.value == "json" {
		err = report.JSON(out, result.JSON())
	} else {
		style := styleOf(out)
		err = fix.Text(out, result, style, style.Width > 0)
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	} else if result.Errors() > 0 {
		return exitCode(exitFails)
	}
	return nil
}
