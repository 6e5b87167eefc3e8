package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
)

// headline says what becomes of an object. Counts, which may be empty, are of its pods.
type headline struct {
	outcome, counts string
}

func (h headline) String() string {
	if h.counts == "" {
		return h.outcome
	}
	return h.outcome + ": " + h.counts
}

// headlineOf is that of the object that a finding is about.
func headlineOf(c *finding.Cluster, found finding.Finding) headline {
	if found.Object == (finding.Object{}) {
		entry, _ := finding.Lookup(found.Code)
		return headline{outcome: strings.TrimSuffix(entry.Summary, ".")}
	}
	if found.Code == finding.DataDeleted {
		return headline{outcome: found.Object.String() + map[bool]string{true: " loses its data", false: " may lose data"}[found.IsError()]}
	}
	if index := slices.IndexFunc(c.Workloads, func(w finding.Workload) bool { return isAbout(found, w) }); index >= 0 {
		return workloadHeadline(c, c.Workloads[index])
	}
	if found.IsError() && found.Stage == finding.Apply {
		return headline{outcome: found.Object.String() + " is refused"}
	}
	if found.IsError() && found.Stage == finding.Connect && c.Observed {
		return headline{outcome: found.Object.String() + " does not work"}
	} else if found.IsError() && found.Stage == finding.Connect {
		return headline{outcome: found.Object.String() + " will not work"}
	}
	return headline{outcome: found.Object.String()}
}

var predictions = map[finding.Verdict]string{
	finding.Blocked: "will not run", finding.Partial: "will run only in part", finding.Unknown: "may run", finding.Runs: "will run",
}

func workloadHeadline(c *finding.Cluster, w finding.Workload) headline {
	if c.Observed {
		return observedHeadline(w)
	}
	name, prediction := title(w), predictions[w.Verdict]
	counts := fmt.Sprintf("%d of %d pods placed", w.Placed, w.Wanted) + awaiting(w)
	switch {
	case w.Wanted == 0 && len(w.NodePools) > 0:
		return headline{outcome: name + " makes no pod until there are nodes of " + poolList(w.NodePools)}
	case w.Wanted == 0:
		return headline{outcome: name + " makes no pod"}
	case (w.CreatedBy != "" || len(w.PodGroups) > 0) && w.Verdict == finding.Runs && w.Placed+w.AwaitingNodes < w.Wanted:
		prediction = "may not run"
	case w.Verdict == finding.Runs && isCutOff(c, w):
		prediction = "will start, but will not work"
	case w.Verdict == finding.Blocked && w.Placed > 0 && hangs(c, w):
		prediction = "will not finish"
	case w.Verdict == finding.Blocked && w.Placed > 0:
		counts += ", and none starts"
	}
	return headline{name + " " + prediction, counts}
}

func isCutOff(c *finding.Cluster, workload finding.Workload) bool {
	return slices.ContainsFunc(c.Findings, func(f finding.Finding) bool {
		return f.IsError() && f.Stage == finding.Connect && isAbout(f, workload)
	})
}

// hangs reports whether a workload's only error is that its pods do not end.
func hangs(c *finding.Cluster, workload finding.Workload) bool {
	failures := slices.DeleteFunc(slices.Clone(c.Findings), func(f finding.Finding) bool { return !f.IsError() || !isAbout(f, workload) })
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
		return workload.String() + basisOf(workload)
	}
	return workload.String() + " (made by " + workload.CreatedBy + ")"
}

// isAbout allows for two applications that have an object of the same name.
func isAbout(found finding.Finding, workload finding.Workload) bool {
	sameApplication := found.Application == "" || workload.Application == "" || workload.Application == found.Application
	return workload.Object == found.Object && sameApplication
}
