package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
)

// headline says what becomes of the object that a finding is about.
func headline(c *finding.Cluster, found finding.Finding) string {
	if found.Object == (finding.Object{}) {
		entry, _ := finding.Lookup(found.Code)
		return strings.TrimSuffix(entry.Summary, ".")
	}
	name := found.Object.String()
	index := slices.IndexFunc(c.Workloads, func(w finding.Workload) bool { return isAbout(found, w) })
	if index < 0 {
		if found.Severity == finding.Error && found.Stage == finding.Apply {
			return name + " is refused"
		}
		return name
	}
	return workloadHeadline(c, c.Workloads[index])
}

func workloadHeadline(c *finding.Cluster, workload finding.Workload) string {
	if c.Observed {
		return observedHeadline(workload)
	}
	name := title(workload)
	outcomes := map[finding.Verdict]string{
		finding.Blocked: "will not run", finding.Partial: "will run only in part", finding.Unknown: "may run", finding.Runs: "will run",
	}
	headline := fmt.Sprintf("%s %s: %d of %d pods placed", name, outcomes[workload.Verdict], workload.Placed, workload.Wanted) + awaiting(workload)
	switch {
	case workload.Wanted == 0 && len(workload.NodePools) > 0:
		return name + " makes no pod until there are nodes of " + poolList(workload.NodePools)
	case workload.Wanted == 0:
		return name + " makes no pod"
	case workload.CreatedBy != "" && workload.Verdict == finding.Runs && workload.Placed+workload.AwaitingNodes < workload.Wanted:
		return strings.Replace(headline, " will run:", " may not run:", 1)
	case workload.Verdict == finding.Blocked && workload.Placed > 0 && hangs(c, workload):
		return strings.Replace(headline, " will not run:", " will not finish:", 1)
	case workload.Verdict == finding.Blocked && workload.Placed > 0:
		return headline + ", and none starts"
	default:
		return headline
	}
}

// hangs reports whether a workload's only error is that its pods do not end.
func hangs(c *finding.Cluster, workload finding.Workload) bool {
	failures := slices.DeleteFunc(slices.Clone(c.Findings), func(f finding.Finding) bool { return f.Severity != finding.Error || !isAbout(f, workload) })
	return len(failures) == 1 && failures[0].Code == finding.SidecarOutlivesJob
}

// awaiting tells of the pods that only a new node takes.
func awaiting(workload finding.Workload) string {
	switch {
	case workload.AwaitingNodes == 0:
		return ""
	case len(workload.NodePools) == 0:
		return fmt.Sprintf(", %d on new nodes", workload.AwaitingNodes)
	}
	return fmt.Sprintf(", %d on new nodes of %s", workload.AwaitingNodes, poolList(workload.NodePools))
}

func poolList(pools []string) string {
	if len(pools) == 1 {
		return "pool " + pools[0]
	}
	return "the pools " + someOf(pools, mostSubjects)
}

func title(workload finding.Workload) string {
	if workload.CreatedBy == "" {
		return workload.String()
	}
	return workload.String() + " (made by " + workload.CreatedBy + ")"
}

// isAbout allows for two applications that have an object of the same name.
func isAbout(found finding.Finding, workload finding.Workload) bool {
	return workload.Object == found.Object && (found.Application == "" || workload.Application == "" || workload.Application == found.Application)
}
