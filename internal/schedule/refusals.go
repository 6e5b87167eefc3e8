package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// ReasonsWith returns a node's reasons of one code. The code "" means all.
func (r Refusal) ReasonsWith(code finding.Code) []Reason {
	return slices.DeleteFunc(slices.Clone(r.Reasons), func(reason Reason) bool { return code != "" && reason.Code != code })
}

// NodesOf returns, in order, the nodes that have a reason of one code.
func NodesOf(refusals []Refusal, code finding.Code) []string {
	var nodes []string
	for _, refusal := range refusals {
		if len(refusal.ReasonsWith(code)) > 0 {
			nodes = append(nodes, refusal.Node)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Describe words the reasons of one code, each with its nodes.
func Describe(refusals []Refusal, code finding.Code) string {
	var texts []string
	nodes := map[string][]string{}
	for _, refusal := range refusals {
		for _, reason := range refusal.ReasonsWith(code) {
			if nodes[reason.Text] == nil {
				texts = append(texts, reason.Text)
			}
			nodes[reason.Text] = append(nodes[reason.Text], refusal.Node)
		}
	}
	for i, text := range texts {
		texts[i] = fmt.Sprintf("%s (on %s)", text, Abridge(nodes[text], ", "))
	}
	return Abridge(texts, "; ")
}

// Abridge joins as many nodes, reasons or fixes as one sentence can bear. A finding's fields have them all.
func Abridge(items []string, separator string) string {
	return strings.Join(prose.Abridged(items, 4), separator)
}
