package gatekeeper

import (
	"errors"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// redactedError says that a policy cannot be evaluated on a snapshot.
func redactedError(field string) error {
	return errors.New(redact.Explain(field))
}

// readsRedacted returns an error if the verdict may depend on a value that a snapshot has replaced.
func (p *program) readsRedacted(s *subject) error {
	document := s.pruned
	if document == nil || p.reads().Object.Whole() {
		document = s.document
	}
	if !redact.In(document) {
		return nil
	}
	if field := p.mentions().Needs(p.reads().Object.Mask(nil, document)); field != "" {
		return redactedError(field)
	}
	return nil
}
