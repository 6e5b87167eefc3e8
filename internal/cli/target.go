package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/finding"
)

// targetFlags say which clusters a command is about.
type targetFlags struct {
	snapshots   []string
	namespace   string
	kubeVersion string
	assume      *assumeFlags
}

func addTargetFlags(cmd *cobra.Command) *targetFlags {
	target := &targetFlags{assume: addAssumeFlags(cmd)}
	flags := cmd.Flags()
	flags.StringArrayVar(&target.snapshots, "snapshot", nil, "the cluster, as a file or folder of its objects (repeat for several clusters)")
	flags.StringVarP(&target.namespace, "namespace", "n", "", "the namespace of objects that name none")
	flags.StringVar(&target.kubeVersion, "kube-version", "", "the cluster's Kubernetes version, such as 1.34 (default: its nodes')")
	return target
}

func (t *targetFlags) readsStdin() bool {
	return slices.Contains(t.snapshots, "-") || slices.Contains(t.assume.paths, "-")
}

// each runs a job on each cluster, one at a time, and returns the finished results in the order of the flags.
func (t *targetFlags) each(cmd *cobra.Command, job func(*cluster.Cluster) (*finding.Cluster, error)) ([]*finding.Cluster, error) {
	if len(t.snapshots) == 0 {
		return nil, usageError(cmd, "name the cluster with --snapshot")
	}
	release, err := parseKubeVersion(t.kubeVersion)
	if err != nil {
		return nil, err
	}
	assumed, err := t.assume.read(cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	var results []*finding.Cluster
	for _, path := range t.snapshots {
		c, err := snapshot.Load(path, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		if release != nil {
			c.Version = release
		}
		warnings, err := assumed.layOver(cmd.Context(), c)
		if err != nil {
			return nil, err
		}
		c.FillIn()
		result, err := job(c)
		if err != nil {
			return nil, err
		} else if err := c.Err(); err != nil {
			return nil, err
		}
		result.Findings = append(result.Findings, warnings...)
		result.Gaps = append(result.Gaps, c.UnreadGaps()...)
		result.Finish()
		results = append(results, result)
	}
	return results, nil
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
