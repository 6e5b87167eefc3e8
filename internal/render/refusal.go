package render

import (
	"errors"
	"fmt"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// refusal is the error of an installer that would stop. It becomes a finding, or, where it has no code because
// it is only willrun that cannot go on, a gap.
type refusal struct {
	code    finding.Code
	at      manifest.Source
	message string
	// what names the thing that a gap is about.
	what string
}

func (e *refusal) Error() string { return e.message }

func refuse(code finding.Code, at manifest.Source, format string, args ...any) *refusal {
	return &refusal{code: code, at: at, message: fmt.Sprintf(format, args...)}
}

func cannotCheck(what, format string, args ...any) *refusal {
	return &refusal{what: what, message: fmt.Sprintf(format, args...)}
}

// report records a refusal. The object is the Application or Flux resource that asked for the render, if any did.
func (r *renderer) report(refused *refusal, about finding.Object) {
	switch {
	case refused.code != "":
		r.addError(refused.code, about, refused.at, refused.message)
	case about == finding.Object{}:
		r.addGap(refused.what, refused.message)
	default:
		r.addGap(about.String(), refused.what+": "+refused.message)
	}
}

// asRefusal gives an error that is no refusal yet the code and the place.
func asRefusal(err error, code finding.Code, at manifest.Source) *refusal {
	if refused := (*refusal)(nil); errors.As(err, &refused) {
		return refused
	}
	return refuse(code, at, "%v", err)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
