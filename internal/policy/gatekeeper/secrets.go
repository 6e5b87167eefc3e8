package gatekeeper

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// redactedError says that a policy cannot be evaluated on a snapshot.
func redactedError(field string) error {
	return errors.New(redact.Explain(field))
}

// readsRedacted returns an error if the verdict may depend on a value that a snapshot has replaced.
func (p *program) readsRedacted(s *subject) error {
	document := s.pruned
	if document == nil || p.reads.Object.Whole() {
		document = s.document
	}
	if !redact.In(document) {
		return nil
	}
	if field := p.mentions.Needs(p.reads.Object.Mask(nil, document)); field != "" {
		return redactedError(field)
	}
	return nil
}

// secrets are the values of the Secrets that a policy was shown, and could quote in a message.
type secrets struct{ values []string }

func (s *secrets) add(kind schema.GroupKind, document []byte) {
	s.values = append(s.values, redact.SecretForms(kind, document)...)
}

func (s *secrets) hide(text string) string { return redact.Hide(text, redact.Blank, s.values) }

func (s *secrets) hideIn(verdict *Verdict) {
	for i := range verdict.Violations {
		violation := &verdict.Violations[i]
		violation.Message, violation.Explanation = s.hide(violation.Message), s.hide(violation.Explanation)
	}
	for i := range verdict.Gaps {
		verdict.Gaps[i].Why = s.hide(verdict.Gaps[i].Why)
	}
}
