package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/cis"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
)

type cisReportFlags struct {
	*cisFlags
	options cis.ReportOptions
	output  outputFlags
	wait    bool
	timeout time.Duration
}

func newCISReport(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [FILE | NODE=FILE | FOLDER]...",
		Short: "Show each node's benchmark result, and why a node has none",
		Long: `Gathers results from the logs of a plan's Jobs, from trivy-operator's ClusterInfraAssessmentReports, and from
saved kube-bench JSON. That JSON names no node, so a file is NODE.json, lies in a folder NODE, or is given as NODE=FILE.

It exits 1 if a control fails or a node has no result, and else 3 if a result could not be read.`,
		Example: `  willrun cis report --wait --save results
  willrun cis report results --snapshot prod.yaml -o json
  willrun cis report control-1=master.json control-1=node.json -l kubernetes.io/hostname=control-1`,
	}
	f := &cisReportFlags{cisFlags: addCISFlags(cmd, scrubber), output: addOutputFlags(cmd, scrubber)}
	flags := cmd.Flags()
	flags.Lookup("namespace").Usage = "the Jobs' namespace, for a user who may not list Jobs and pods in all"
	flags.BoolVar(&f.wait, "wait", false, "first wait until each Job has ended, or never will")
	flags.DurationVar(&f.timeout, "timeout", 15*time.Minute, "how long --wait waits")
	flags.StringVar(&f.options.SaveTo, "save", "", "keep each Job's log in this `folder`, as NODE.json")
	flags.DurationVar(&f.options.MaxAge, "max-age", 0, "count a result that is older than this as none")
	cmd.RunE = f.run
	return cmd
}

func (f *cisReportFlags) validate(cmd *cobra.Command, files []string) error {
	fromStdin := len(slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.HasSuffix(file, "=-") }))
	switch {
	case len(f.target.snapshots) > 0 && (f.wait || f.options.SaveTo != ""):
		return usageError(cmd, "--wait and --save need a live cluster")
	case f.wait && len(f.target.assume.paths) > 0:
		return usageError(cmd, "--wait follows the cluster as it is, and takes no --assume")
	case cmd.Flags().Changed("timeout") && !f.wait:
		return usageError(cmd, "--timeout is for --wait")
	case f.timeout <= 0 || f.options.MaxAge < 0:
		return usageError(cmd, "--timeout and --max-age must be positive")
	case fromStdin > 1 || fromStdin == 1 && f.target.readsStdin():
		return usageError(cmd, "standard input can be read only once")
	}
	return nil
}

func (f *cisReportFlags) run(cmd *cobra.Command, files []string) (err error) {
	options := &f.options
	if options.Scope, err = f.scope(cmd); err != nil {
		return err
	} else if err := f.validate(cmd, files); err != nil {
		return err
	}
	options.Saved, options.Stdin, options.Namespace = files, cmd.InOrStdin(), f.target.namespace
	var result *cis.Report
	err = f.target.runOnOne(cmd, f.engines, func(ctx context.Context, run clusterRun) (err error) {
		result, err = f.gather(ctx, cmd, run)
		return err
	})
	if err != nil {
		return err
	}
	return f.deliver(cmd, result)
}

func (f *cisReportFlags) gather(ctx context.Context, cmd *cobra.Command, run clusterRun) (_ *cis.Report, err error) {
	options := f.options
	options.Diagnose.Engine = run.engine
	if client := run.options.Client; client != nil {
		if options.Logs, err = cis.LiveLogs(client.Config()); err != nil {
			return nil, err
		} else if options.Diagnose.Logs, err = diagnose.LiveLogs(client.Config()); err != nil {
			return nil, err
		}
	}
	if f.wait {
		waiter := cis.Waiter{Scope: options.Scope, Target: run.options, Diagnose: options.Diagnose}
		waiter.Interval, waiter.Timeout = time.Second, f.timeout
		waiter.Progress = func(open, total int) { cmd.PrintErrf("waiting for %d of %s\n", open, prose.Count(total, "Job")) }
		if run.target, err = waiter.Wait(ctx); err != nil {
			return nil, err
		}
	}
	options.Now = time.Now()
	return cis.Gather(ctx, run.target, options)
}

func (f *cisReportFlags) deliver(cmd *cobra.Command, result *cis.Report) error {
	err := writeReport(cmd, f.output, result, func(w io.Writer, format string, result *cis.Report, options report.Options) error {
		switch format {
		case "text":
			return result.WriteText(w, options.Style, f.all)
		case "json":
			return report.JSON(w, result.JSON())
		}
		return report.WriteSurvey(w, format, result.Survey(options))
	})
	switch failOn := f.output.failOn.value; {
	case err != nil || failOn == "never":
		return err
	case result.Verdict == cis.Failed || failOn == "warning" && result.HasWarnings():
		return exitCode(exitFails)
	case result.Verdict == cis.Unknown:
		return exitCode(exitUnchecked)
	}
	return nil
}
