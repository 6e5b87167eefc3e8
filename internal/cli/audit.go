package cli

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/audit"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
)

type auditFlags struct {
	target      *targetFlags
	output      outputFlags
	podSecurity *choice
	all         bool
	kyverno     *kyverno.Command
}

func newAudit(scrubber *scrub.Scrubber) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List every violation of a cluster's Gatekeeper, Azure, Kyverno and admission policies",
		Long: `Judges the objects that a cluster holds today by its Gatekeeper constraints, which include Azure
Policy's, by its Kyverno policies and by its ValidatingAdmissionPolicies. It lists every violation,
and needs little memory.

With --assume it says what a policy would refuse before you turn it on. With --pod-security it
audits a cluster that has no policy engine.

Exit codes: 0 no denying constraint is violated; 1 one is; 2 willrun could not do its job;
3 none is, but one could not be evaluated.`,
		Example: `  willrun audit --context prod
  willrun audit --snapshot prod.yaml --assume template.yaml --assume constraint.yaml -o json
  willrun audit --snapshot prod.yaml --assume assignment.json --policy-library ./azure-policy
  willrun audit --report html=audit.html --report policyreport=reports.yaml
  kubectl get pods -A -o json | willrun audit --snapshot - --pod-security restricted`,
	}
	flags := &auditFlags{target: addTargetFlags(cmd), output: addOutputFlags(cmd, scrubber, "policyreport")}
	addKyvernoFlag(cmd, &flags.kyverno)
	flags.podSecurity = addChoice(cmd, "pod-security", "", "also hold every pod to this Pod Security level",
		"none", string(psa.LevelBaseline), string(psa.LevelRestricted))
	cmd.Flags().BoolVar(&flags.all, "all", false, "name every namespace and workload in the summary, not only the most affected")
	cmd.Flags().BoolVar(&flags.target.assume.azure.Offline, "offline", false,
		"fetch no template; one that is neither local nor cached is a gap")
	cmd.Flags().Lookup("namespace").Usage = "audit only this namespace (default: the whole cluster)"
	cmd.Flags().Lookup("snapshot").Usage = oneSnapshotUsage
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		if len(arguments) > 0 {
			return usageError(cmd, "audit takes no argument: give the cluster with --context or --snapshot, and policies with --assume")
		}
		result, err := flags.run(cmd)
		if err != nil {
			return err
		}
		return flags.deliver(cmd, result)
	}
	return cmd
}

func (f *auditFlags) run(cmd *cobra.Command) (_ *audit.Report, err error) {
	target := f.target
	isLive, err := target.isLive(cmd)
	switch {
	case err != nil:
		return nil, err
	case len(target.snapshots) > 1:
		return nil, usageError(cmd, "an audit is of one cluster: give --snapshot once, with a folder if its objects are in several files")
	case !isLive && target.snapshots[0] == "-" && slices.Contains(target.assume.paths, "-"):
		return nil, usageError(cmd, "standard input can be the cluster or an assumption, not both")
	}
	assumed, err := target.assume.read(cmd.InOrStdin(), target.namespace)
	if err != nil {
		return nil, err
	}
	options := audit.Options{
		Assumed: assumed.Objects, Assignments: assumed.AzureDocuments, Azure: assumed.Azure,
		Namespace: target.namespace, Scrubber: f.output.scrubber, Kyverno: f.kyverno,
	}
	if options.Version, err = parseKubeVersion(target.kubeVersion); err != nil {
		return nil, err
	}
	if f.podSecurity.value != "none" {
		options.PodSecurity = psa.Level(f.podSecurity.value)
	}
	var source audit.Source
	if isLive {
		client, contextNamespace, err := target.kubectl.connect(cmd)
		if err != nil {
			return nil, err
		}
		source = audit.NewLive(client, contextNamespace, target.namespace)
	} else {
		saved, openErr := audit.OpenSnapshot(target.snapshots[0], cmd.InOrStdin())
		if openErr != nil {
			return nil, openErr
		}
		defer func() { err = errors.Join(err, saved.Close()) }()
		source = saved
	}
	if width := styleOf(cmd.ErrOrStderr()).Width; width > 0 && os.Getenv("TERM") != "dumb" {
		bar := audit.StartBar(cmd.ErrOrStderr(), width, 300*time.Millisecond)
		defer bar.Stop()
		options.Progress = bar.Set
	}
	result, err := audit.Run(cmd.Context(), source, options)
	if err != nil {
		return nil, err
	}
	result.Notes = append(result.Notes, assumed.Notes...)
	return result, nil
}

func (f *auditFlags) deliver(cmd *cobra.Command, result *audit.Report) error {
	if err := writeReport(cmd, f.output, result, func(w io.Writer, format string, result *audit.Report, options report.Options) error {
		switch format {
		case "text":
			return result.WriteText(w, options.Style, f.all)
		case "json":
			return result.WriteJSON(w)
		case "policyreport":
			return result.WritePolicyReports(w)
		}
		return report.WriteSurvey(w, format, result.Survey(options))
	}); err != nil {
		return err
	}
	warned := len(result.Findings) > 0 || slices.ContainsFunc(result.Constraints, func(c *audit.Constraint) bool { return c.Total() > 0 })
	switch verdict, failOn := result.Verdict(), f.output.failOn.value; {
	case failOn == "never":
		return nil
	case verdict == finding.Blocked, failOn == "warning" && warned:
		return exitCode(exitFails)
	case verdict == finding.Unknown:
		return exitCode(exitUnchecked)
	}
	return nil
}
