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

// causeKey is equal for findings that can be told as one.
type causeKey struct {
	code       finding.Code
	severity   finding.Severity
	message    string
	advice     string
	program    finding.Object
	suppressed finding.Suppression
}

func keyOf(f finding.Finding) causeKey {
	key := causeKey{code: f.Code, severity: f.Severity, message: f.Message, advice: cmp.Or(f.Fix, f.Advice), suppressed: f.Suppressed}
	if f.Stage == finding.Run && len(f.Pods) > 0 && f.Code != finding.NodeUnavailable {
		key.program = f.Object // Two programs that end alike do not share a cause.
	}
	return key
}

// sections groups findings that are in order, so that each cause is told once and the worst comes first.
func sections(findings []finding.Finding) []*section {
	sharing := map[causeKey][]finding.Finding{}
	for _, found := range findings {
		sharing[keyOf(found)] = append(sharing[keyOf(found)], found)
	}
	var all []*section
	byObject := map[finding.Object]*section{}
	for _, found := range findings {
		// Findings about no object, such as Helm values, share a headline by their code.
		subject := cmp.Or(found.Object, finding.Object{Name: string(found.Code)})
		switch shared, own := sharing[keyOf(found)], byObject[subject]; {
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
