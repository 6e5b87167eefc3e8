package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/finding"
)

// targetFlags say which clusters a command is about.
type targetFlags struct {
	snapshots   []string
	namespace   string
	kubeVersion string
	// measures has the sizes of a live cluster's pages taken.
	measures bool
	assume   *assumeFlags
	kubectl  *kubectlFlags
	// dryRuns lets a live cluster's API server judge the pods too.
	dryRuns bool
	// client is set while a job runs on a live cluster.
	client *live.Client
	// assumed is set while a job runs.
	assumed *assumptions
}

func addTargetFlags(cmd *cobra.Command) *targetFlags {
	target := &targetFlags{assume: addAssumeFlags(cmd), kubectl: addKubectlFlags(cmd)}
	flags := cmd.Flags()
	flags.StringArrayVar(&target.snapshots, "snapshot", nil, "the cluster, as a file or folder of its objects (repeat for several clusters; default: the live cluster of the current context)")
	flags.StringVarP(&target.namespace, "namespace", "n", "", "the namespace of objects that name none")
	flags.StringVar(&target.kubeVersion, "kube-version", "", "the cluster's Kubernetes version, such as 1.34 (default: its own)")
	return target
}

func (t *targetFlags) readsStdin() bool {
	return slices.Contains(t.snapshots, "-") || slices.Contains(t.assume.paths, "-")
}

// isLive reports whether the target is the kubeconfig's cluster, and fails if the flags name both sorts.
func (t *targetFlags) isLive(cmd *cobra.Command) (bool, error) {
	if flag := t.kubectl.chosenCluster(); flag != "" && len(t.snapshots) > 0 {
		return false, usageError(cmd, "name the cluster with --snapshot or with %s, not both", flag)
	}
	return len(t.snapshots) == 0, nil
}

// each runs a job on each cluster, one at a time, and returns the finished results in the order of the flags.
// For a live cluster it first gives t.namespace the context's, if the flag was not set.
func (t *targetFlags) each(cmd *cobra.Command, job func(*cluster.Cluster) (*finding.Cluster, error)) ([]*finding.Cluster, error) {
	isLive, err := t.isLive(cmd)
	if err != nil {
		return nil, err
	}
	if t.measures && !isLive {
		return nil, usageError(cmd, "--measure-pages needs a live cluster; a snapshot that was taken with it has the sizes already")
	}
	release, err := parseKubeVersion(t.kubeVersion)
	if err != nil {
		return nil, err
	}
	if t.assumed, err = t.assume.read(cmd.InOrStdin(), t.namespace); err != nil {
		return nil, err
	}
	var results []*finding.Cluster
	for i := range max(len(t.snapshots), 1) {
		var c *cluster.Cluster
		if isLive {
			c, err = t.liveCluster(cmd)
		} else {
			c, err = snapshot.Load(t.snapshots[i], cmd.InOrStdin())
		}
		if err != nil {
			return nil, err
		}
		if release != nil {
			c.SupposeVersion(release)
		}
		result, err := runOn(cmd.Context(), c, t.assumed, job)
		// Once the cluster could not be read, any other error is likely to follow from that.
		if err := cmp.Or(c.Err(), err); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (t *targetFlags) liveCluster(cmd *cobra.Command) (*cluster.Cluster, error) {
	client, home, err := t.kubectl.connect(cmd)
	if err != nil {
		return nil, err
	}
	t.client, t.namespace = client, cmp.Or(t.namespace, home)
	c := client.Source(cmd.Context()).Cluster()
	c.AddHomes(t.namespace)
	if t.dryRuns {
		c.DryRun = client.DryRunner()
	}
	if t.measures {
		c.Pages, err = client.MeasurePages(cmd.Context())
	}
	return c, err
}

func runOn(ctx context.Context, c *cluster.Cluster, assumed *assumptions, job func(*cluster.Cluster) (*finding.Cluster, error)) (*finding.Cluster, error) {
	warnings, err := assumed.layOver(ctx, c)
	if err != nil {
		return nil, err
	}
	c.FillIn()
	result, err := job(c)
	if err != nil {
		return nil, err
	}
	result.Findings = append(result.Findings, warnings...)
	finish(c, result)
	return result, nil
}

func finish(c *cluster.Cluster, result *finding.Cluster) {
	result.Gaps = append(result.Gaps, c.UnreadGaps()...)
	c.HideConcealed(result)
	result.Finish()
}

func parseKubeVersion(text string) (*version.Version, error) {
	if text == "" {
		return nil, nil
	}
	release, err := version.ParseGeneric(text)
	if err != nil || release.Major() != 1 {
		return nil, fmt.Errorf("--kube-version %s is not a Kubernetes version such as 1.34 or v1.34.3", text)
	}
	return release, nil
}
