package render

import (
	"errors"
	"fmt"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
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
	// namespace is the one that the objects would all have had, if that is known.
	namespace string
	// exceeded is the limit that was the cause, if one was. Then the installer may well succeed.
	exceeded error
}

func (e *refusal) Error() string { return e.message }

func (e *refusal) Unwrap() error { return e.exceeded }

func limitAmong(args []any) error {
	for _, arg := range args {
		if err, isError := arg.(error); isError && limit.IsExceeded(err) {
			return err
		}
	}
	return nil
}

func refuse(code finding.Code, at manifest.Source, format string, args ...any) *refusal {
	return &refusal{code: code, at: at, message: fmt.Sprintf(format, args...), exceeded: limitAmong(args)}
}

func cannotCheck(what, format string, args ...any) *refusal {
	return &refusal{what: what, message: fmt.Sprintf(format, args...), exceeded: limitAmong(args)}
}

// report records a refusal. The object is the Application or Flux resource that asked for the render, if any did.
func (r *renderer) report(refused *refusal, about finding.Object) {
	limit.Stop(r.ctx, refused)
	r.part.confine(refused.namespace, argoHome, fluxHome)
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
