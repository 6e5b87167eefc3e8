package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

func newSnapshot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot [FILE | FOLDER]",
		Short: "Save what the other commands need of a cluster, so that they run with no credentials",
		Long: `Reads the current context's cluster and writes it to FILE, or to standard output. A FILE is replaced whole
or not at all, only its owner can read it, and it is compressed if its name ends in .gz.
With --all-contexts, or --context more than once, each context is written to FOLDER/CONTEXT.yaml.gz.

The snapshot holds no Secret's value. Free text, such as arguments, annotations and ConfigMap data, stays only where
willrun, a profile or a policy of the cluster reads it. Names, labels, images and policies stay as they are.`,
		Example: `  willrun snapshot prod.yaml.gz --context prod
  willrun snapshot -n shop > shop.yaml
  willrun snapshot --all-contexts snapshots
  willrun check ./chart --snapshot prod.yaml.gz`,
	}
	kubectl := addKubectlFlags(cmd).withSeveral(cmd)
	limitFlags := addParallelFlag(cmd)
	options := snapshot.Options{PolicyNeeds: kyvernoNeeds}
	var path string
	flags := cmd.Flags()
	flags.StringVarP(&path, "output", "o", "", "the `file` to write, as another way to give FILE")
	flags.StringVarP(&options.Namespace, "namespace", "n", "",
		"leave out what other namespaces hold, except what takes room or bears on admission")
	flags.StringSliceVar(&options.Include, "include", nil, "a further `kind`, such as servicemonitors or '*.example.com' (repeatable)")
	completeFlag(cmd, "namespace", (&targetFlags{kubectl: kubectl}).namespaceNames)
	profileFlags := addProfileFlags(cmd)
	configFlags := addConfigFlags(cmd)
	var measure bool
	addMeasureFlag(cmd, &measure)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if slices.Contains([]string{"json", "yaml", "text"}, path) {
			return usageError(cmd, "-o names a file here, such as prod.%s", strings.Replace(path, "text", "yaml", 1))
		}
		if len(args) > 1 || len(args) == 1 && path != "" {
			return usageError(cmd, "name one file to write")
		} else if len(args) == 1 {
			path = args[0]
		}
		settings, err := configFlags.load(cmd)
		if err != nil {
			return err
		}
		profiles, err := profileFlags.loadFor(settings, &member{})
		if err != nil {
			return err
		}
		options.Needs = snapshotNeeds(profiles, settings)
		contexts, err := kubectl.chosenContexts(cmd)
		if err != nil {
			return err
		}
		take := func(context, path string) error {
			return takeSnapshot(cmd, kubectl, context, path, options, profiles, measure)
		}
		if len(contexts) == 1 && !kubectl.allContexts {
			return take(contexts[0], path)
		}
		limits, err := limitFlags.limits(cmd)
		if err = cmp.Or(err, kubectl.refuseForSeveral(cmd)); err != nil {
			return err
		}
		return snapshotEach(cmd, contexts, path, limits, take)
	}
	return cmd
}

// summaryLock keeps the lines about one snapshot together.
var summaryLock sync.Mutex

func takeSnapshot(
	cmd *cobra.Command, kubectl *kubectlFlags, context, path string, options snapshot.Options, profiles *profile.Set, measure bool,
) error {
	toStdout := path == "" || path == "-"
	if out, isFile := cmd.OutOrStdout().(*os.File); path == "" && isFile && term.IsTerminal(int(out.Fd())) {
		return usageError(cmd, "name a file to write, or - for the terminal")
	} else if !toStdout {
		if err := snapshot.CheckPath(path); err != nil {
			return err
		}
	}
	client, contextNamespace, err := kubectl.connectTo(cmd, context)
	if err != nil {
		return err
	}
	options.OnlyNamespace, options.Namespace = options.Namespace != "", cmp.Or(options.Namespace, contextNamespace)
	taken, err := snapshot.Capture(cmd.Context(), client, options)
	if err == nil && measure {
		taken.Header.Pages, err = client.MeasurePages(cmd.Context())
	}
	if err != nil {
		return err
	}
	if toStdout {
		path, err = "standard output", taken.Write(cmd.Context(), cmd.OutOrStdout())
	} else {
		err = taken.WriteFile(cmd.Context(), path)
	}
	summaryLock.Lock()
	defer summaryLock.Unlock()
	if err == nil {
		summarizeSnapshot(cmd, &taken.Header, path)
	}
	if err == nil && measure {
		err = printEstimates(cmd, client, taken.Header.Pages, profiles)
	}
	return err
}

func summarizeSnapshot(cmd *cobra.Command, header *snapshot.Header, path string) {
	objects := 0
	missing := map[string][]string{}
	for _, record := range header.Kinds {
		objects += record.Count
		if unread := header.Unread(cluster.Query{Kind: record.GroupKind()}); unread != nil && record.State != snapshot.Skipped {
			heading := "Left out: " + unread.Cause
			if len(record.Namespaces) > 0 {
				heading = "Only in namespace " + strings.Join(record.Namespaces, ", ") + ": elsewhere " + unread.Cause
			}
			missing[heading] = append(missing[heading], unread.Resource)
		}
	}
	taken := fmt.Sprintf("%s of %s (Kubernetes %s)", prose.Count(objects, "object"), header.Metadata.Name, header.ServerVersion)
	cmd.PrintErrln(report.Plain("Wrote " + taken + " to " + path + "."))
	for _, heading := range slices.Sorted(maps.Keys(missing)) {
		cmd.PrintErrln(report.Plain(heading + " " + strings.Join(missing[heading], ", ") + "."))
	}
}
