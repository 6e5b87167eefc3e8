package audit

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
)

// gatekeeperConstraints audits by Gatekeeper's constraints, which include Azure Policy's.
type gatekeeperConstraints struct {
	auditor  *gatekeeper.Auditor
	listed   []*Constraint
	reported map[*gatekeeper.Constraint]*Constraint
}

func newConstraints(auditor *gatekeeper.Auditor) *gatekeeperConstraints {
	g := &gatekeeperConstraints{auditor: auditor, reported: map[*gatekeeper.Constraint]*Constraint{}}
	for _, c := range auditor.Constraints() {
		g.reported[c] = &Constraint{Kind: c.Kind, Name: c.Name, Action: c.AuditAction(), Azure: c.Azure}
		if c.AuditAction() == "" {
			g.reported[c].Action = "scoped"
		}
		g.listed = append(g.listed, g.reported[c])
	}
	return g
}

func (g *gatekeeperConstraints) constraints() []*Constraint { return g.listed }

func (g *gatekeeperConstraints) audits(kind schema.GroupKind) bool { return g.auditor.Audits(kind) }

func (g *gatekeeperConstraints) review(ctx context.Context, object *manifest.Object) ([]result, []finding.Gap, error) {
	verdict, err := g.auditor.Review(ctx, object)
	var results []result
	for _, v := range verdict.Violations {
		results = append(results, result{g.reported[v.Constraint], text{action: v.Action, message: v.Message, explanation: v.Explanation}})
	}
	return results, verdict.Gaps, err
}
