package gatekeeper

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// RedactedError says that a policy cannot be evaluated on a snapshot.
func RedactedError(field string) error {
	return fmt.Errorf("it may read %s, which a snapshot does not keep; run this on the live cluster", field)
}

// encodedMarker starts the base64 of any redacted value.
var encodedMarker = base64.StdEncoding.AppendEncode(nil, []byte(redact.Marker[:len(redact.Marker)/3*3]))

// readsRedacted returns an error if the verdict may depend on a value that a snapshot has replaced.
func (p *program) readsRedacted(s *subject) error {
	document := s.pruned
	if document == nil || p.reads.Object.Whole() {
		document = s.document
	}
	if !bytes.Contains(document, []byte(redact.Marker)) && !bytes.Contains(document, encodedMarker) {
		return nil
	}
	if field := p.mentions.Needs(p.reads.Object.Mask(nil, document)); field != "" {
		return RedactedError(field)
	}
	return nil
}

var secretKind = schema.GroupKind{Kind: "Secret"}

// secrets are the values of the Secrets that a policy was shown, and could quote in a message.
type secrets struct{ values []string }

// HideSecret returns a message about an object without the object's values, if it is a Secret.
func HideSecret(kind schema.GroupKind, document []byte, message string) string {
	var hidden secrets
	hidden.add(kind, document)
	return hidden.hide(message)
}

func (s *secrets) add(kind schema.GroupKind, document []byte) {
	if kind != secretKind {
		return
	}
	// kubectl's copy may hold values that the Secret no longer has.
	applied := gjson.GetBytes(document, "metadata.annotations."+gjson.Escape(corev1.LastAppliedConfigAnnotation)).Str
	for _, field := range slices.Concat(gjson.GetManyBytes(document, "data", "stringData"), gjson.GetMany(applied, "data", "stringData")) {
		field.ForEach(func(_, value gjson.Result) bool {
			decoded, _ := base64.StdEncoding.DecodeString(value.String())
			for _, text := range []string{value.String(), string(decoded)} {
				s.values = append(s.values, redact.Forms(text)...)
			}
			return true
		})
	}
}

// hide blanks every byte of a text that belongs to an occurrence of a value. A very short value counts
// only as a word of its own, since its letters are in every sentence.
func (s *secrets) hide(text string) string {
	var covered []bool
	for _, value := range s.values {
		for from := 0; ; from++ {
			offset := strings.Index(text[from:], value)
			if offset < 0 {
				break
			}
			from += offset
			end := from + len(value)
			if len(value) < 4 && (isWordByte(text, from-1) || isWordByte(text, end)) {
				continue
			}
			if covered == nil {
				covered = make([]bool, len(text))
			}
			for i := from; i < end; i++ {
				covered[i] = true
			}
		}
	}
	if covered == nil {
		return text
	}
	var shown strings.Builder
	for i := range len(text) {
		if !covered[i] {
			shown.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			shown.WriteString("[redacted]")
		}
	}
	return shown.String()
}

func isWordByte(text string, i int) bool {
	return i >= 0 && i < len(text) && (text[i] >= '0' && text[i] <= '9' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z')
}

func (s *secrets) hideIn(verdict *Verdict) {
	for i := range verdict.Violations {
		violation := &verdict.Violations[i]
		violation.Message, violation.Explanation = s.hide(violation.Message), s.hide(violation.Explanation)
	}
	for i := range verdict.Gaps {
		verdict.Gaps[i].Why = s.hide(verdict.Gaps[i].Why)
	}
}
