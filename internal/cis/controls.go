package cis

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// Control is one control across the nodes.
type Control struct {
	ID          string
	Benchmark   string
	Title       string
	Remediation string
	// Nodes are those on which it fails. On AuditFailed of them its audit command ended in an error.
	Nodes       []string
	AuditFailed int

	// undecided counts the nodes on which it neither passes nor fails.
	undecided int
}

func (r *Report) groupControls() {
	var all []*Control
	// A remediation names the node's own files, so one control may have several texts.
	byText, byID := map[unique.Handle[control]]*Control{}, map[[2]string]*Control{}
	for _, node := range r.Nodes {
		for _, o := range node.results {
			c := byText[o.control]
			if text := o.control.Value(); c == nil {
				if c = byID[[2]string{text.benchmark, text.id}]; c == nil {
					c = &Control{ID: text.id, Benchmark: text.benchmark, Title: text.title, Remediation: text.remediation}
					all = append(all, c)
				}
				byText[o.control], byID[[2]string{text.benchmark, text.id}] = c, c
			}
			c.record(node.Name, o)
		}
	}
	slices.SortFunc(all, func(a, b *Control) int {
		return cmp.Or(len(b.Nodes)-len(a.Nodes), cmp.Compare(a.Benchmark, b.Benchmark), compareIDs(a.ID, b.ID))
	})
	r.Controls = []*Control{}
	for _, c := range all {
		if len(c.Nodes) > 0 {
			r.Controls = append(r.Controls, c)
		} else {
			r.others = append(r.others, c)
		}
	}
}

func (c *Control) record(node string, o controlResult) {
	switch {
	case o.state == warn || o.state == info:
		c.undecided++
	case o.state == pass || len(c.Nodes) > 0 && c.Nodes[len(c.Nodes)-1] == node:
	default:
		if len(c.Nodes) == 0 {
			c.Title, c.Remediation = o.control.Value().title, o.control.Value().remediation
		}
		if c.Nodes = append(c.Nodes, node); o.auditFailed {
			c.AuditFailed++
		}
	}
}

// unrunControls returns a gap if kube-bench could not run some controls' commands, which it counts as failures.
func (r *Report) unrunControls() []finding.Gap {
	ids, nodes := map[string]bool{}, map[string]bool{}
	for _, node := range r.Nodes {
		for _, o := range node.results {
			if o.lacksProgram {
				ids[o.control.Value().id], nodes[node.Name] = true, true
			}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	const mostNamed = 10
	named := prose.Few(slices.SortedFunc(maps.Keys(ids), compareIDs), mostNamed)
	return []finding.Gap{{
		Code: finding.ResultUnknown, Subject: finding.Object{Kind: finding.ClusterKind},
		What: prose.Count(len(ids), "control") + " on " + prose.Count(len(nodes), "node"), Blocking: true,
		Why: "kube-bench's image lacks a program that is needed for " + named,
	}}
}

// compareIDs puts 1.2.9 before 1.2.10.
func compareIDs(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		first, _ := strconv.Atoi(a)
		second, _ := strconv.Atoi(b)
		return cmp.Or(first-second, strings.Compare(a, b))
	})
}
