package report

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/finding"
)

// section is one object with its own findings, or one finding with all the objects that share it.
type section struct {
	// subjects has a finding for each object.
	subjects []finding.Finding
	findings []finding.Finding
}

func (s *section) severity() finding.Severity { return s.findings[0].Severity }

// sections groups findings that are in order, so that each cause is told once and the worst comes first.
func sections(findings []finding.Finding) []*section {
	type cause struct {
		code     finding.Code
		severity finding.Severity
		message  string
		advice   string
		program  finding.Object
	}
	causeOf := func(f finding.Finding) cause {
		of := cause{code: f.Code, severity: f.Severity, message: f.Message, advice: fixLine(f)}
		if f.Stage == finding.Run && len(f.Pods) > 0 && f.Code != finding.NodeUnavailable {
			of.program = f.Object // Two programs that end alike do not share a cause.
		}
		return of
	}
	sharing := map[cause][]finding.Finding{}
	for _, found := range findings {
		sharing[causeOf(found)] = append(sharing[causeOf(found)], found)
	}
	var all []*section
	byObject := map[finding.Object]*section{}
	for _, found := range findings {
		// Findings about no object, such as Helm values, share a headline by their code.
		subject := cmp.Or(found.Object, finding.Object{Name: string(found.Code)})
		switch shared, own := sharing[causeOf(found)], byObject[subject]; {
		case len(shared) > 1 && shared[0].Object != found.Object:
		case len(shared) > 1:
			all = append(all, &section{subjects: shared, findings: shared[:1]})
		case own != nil:
			own.findings = append(own.findings, found)
		default:
			byObject[subject] = &section{subjects: shared, findings: slices.Clone(shared)}
			all = append(all, byObject[subject])
		}
	}
	return all
}
