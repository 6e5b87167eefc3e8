//go:build unix

// Command bench measures willrun beside its peers, and fails if a result is wrong. docs/contributing/speed.md describes it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

var (
	chosen = flag.String("rows", "", "the rows to measure, with commas between; the default is all")
	runs   = flag.Int("runs", 5, "how often to run what takes under three CPU seconds; the median counts")
	keep   = flag.String("keep", "", "a folder in which generated clusters are kept for later runs with the same generator")

	willrun = flag.String("willrun", "bin/willrun", "the willrun program")
	gator   = flag.String("gator", ".tools/gator", "the gator program")
	helm    = flag.String("helm", "helm", "the helm program")
	jq      = flag.String("jq", "jq", "the jq program")

	charts = flag.String("charts", "",
		"a folder that holds the public charts which docs/contributing/speed.md lists; without it, built-in charts stand in")
	policies  = flag.String("policies", "bench/policies.yaml", "a file of templates and constraints")
	tainted   = flag.String("tainted", "bench/tainted.yaml", "a cluster whose nodes are all tainted, for fix")
	generator = flag.String("generator", "",
		"a program that writes the cluster in place of the built-in one; it is given --nodes, --pods, --replicas and --secrets")

	mediumNodes    = flag.Int("medium-nodes", 1000, "nodes in the row medium, with 30 pods each")
	largeNodes     = flag.Int("large-nodes", 5000, "nodes in the rows large and lists, with 30 pods each")
	spreadNodes    = flag.Int("spread-nodes", 5000, "nodes in the row spread")
	spreadPods     = flag.Int("spread-pods", 5000, "pods that are already there in the row spread")
	spreadReplicas = flag.Int("spread-replicas", 1000, "pods to place in the row spread")
	fleetSize      = flag.Int("clusters", 30, "clusters in the row fleet")
	releases       = flag.Int("releases", 100, "HelmReleases in the row releases")
	applications   = flag.Int("applications", 1000, "the most applications in the row applications, beside a tenth and a hundredth")
	auditPods      = flag.Int("pods", 5000, "pods in the row audit")
	largePods      = flag.Int("large-pods", 150000, "pods in the row audit-memory")
	secrets        = flag.Int("secrets", 500, "Secrets of 250 KiB in the row audit-memory")
)

type row struct {
	name    string
	measure func(*workspace) ([]figure, error)
}

var rows = []row{
	{"small", measureSmall}, {"medium", measureMedium}, {"large", measureLarge}, {"lists", measureLists}, {"spread", measureSpread},
	{"claims", measureClaims}, {"why", measureWhy}, {"why-live", measureLiveWhy},
	{"fleet", measureFleet}, {"fix", measureFix}, {"audit", measureAudit}, {"audit-memory", measureAuditMemory},
	{"releases", measureReleases}, {"applications", measureApplications}, {"since", measureSince},
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	selected, err := selectRows(*chosen)
	if err != nil {
		return err
	}
	w, err := newWorkspace(*keep)
	if err != nil {
		return err
	}
	var failures []error
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "row\twork\twillrun\tbeside\tfigure\ttarget\t") // Flush meets the same error.
	for _, r := range selected {
		start := time.Now()
		figures, err := r.measure(w)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
		for _, f := range figures {
			_, _ = fmt.Fprintf(table, "%s\t%s\n", r.name, f)
		}
		fmt.Fprintf(os.Stderr, "%s took %s\n", r.name, time.Since(start).Round(time.Second))
	}
	return errors.Join(append(failures, table.Flush(), w.close())...)
}

func selectRows(names string) (selected []row, err error) {
	if names == "" {
		return rows, nil
	}
	var known []string
	for _, r := range rows {
		known = append(known, r.name)
	}
	for name := range strings.SplitSeq(names, ",") {
		index := slices.Index(known, name)
		if index < 0 {
			return nil, fmt.Errorf("there is no row %q; the rows are %s", name, strings.Join(known, ", "))
		}
		selected = append(selected, rows[index])
	}
	return selected, nil
}
