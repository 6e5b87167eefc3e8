package install

import (
	"errors"
	"fmt"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
)

// Refusal is the error of an installer that would stop. It becomes a finding, or a gap where it is only willrun that cannot go on.
type Refusal struct {
	Code    finding.Code
	At      manifest.Source
	Message string
	// What names the thing that a gap is about. It is "" for a finding.
	What string
	// Cause is the part of the message that a tool wrote, if one did.
	Cause string
	// Missing is the object or the key that a finding is about the lack of.
	Missing finding.Reference
	// Namespace is the one that the objects would all have had, if that is known.
	Namespace string

	// source is the subject of a gap that no resource has asked for.
	source string
	// exceeded is the limit that was the cause, if one was. Then the installer may well succeed.
	exceeded error
}

// IsGap reports whether it is only willrun that cannot go on.
func (e *Refusal) IsGap() bool { return e.What != "" }

// About names the file, chart or URL of a gap whose What says more than that.
func (e *Refusal) About(source string) *Refusal {
	e.source = source
	return e
}

// NoOwner is the owner of what the command line names.
var NoOwner finding.Object

func (e *Refusal) Error() string { return e.Message }

func (e *Refusal) Unwrap() error { return e.exceeded }

func limitAmong(args []any) error {
	for _, arg := range args {
		if err, isError := arg.(error); isError && limit.IsExceeded(err) {
			return err
		}
	}
	return nil
}

// Refuse returns the error of an installer that would stop.
func Refuse(code finding.Code, at manifest.Source, format string, args ...any) *Refusal {
	return &Refusal{Code: code, At: at, Message: fmt.Sprintf(format, args...), exceeded: limitAmong(args)}
}

// CannotCheck returns the error that becomes a blocking gap.
func CannotCheck(code finding.Code, what, format string, args ...any) *Refusal {
	return &Refusal{Code: code, What: what, source: what, Message: fmt.Sprintf(format, args...), exceeded: limitAmong(args)}
}

// Report records a refusal, unless a limit was its cause: that ends the render, and is returned.
// The owner is the resource that asked for the render, or NoOwner.
func (e Env) Report(refused *Refusal, owner finding.Object) error {
	if refused.exceeded != nil {
		return refused
	}
	e.Out.Part.Confine(refused.Namespace, e.Installers.Namespaces()...)
	switch {
	case !refused.IsGap():
		e.Out.AddError(refused.Code, owner, refused.At, refused.Message)
		e.Out.LastFinding().Missing = refused.Missing
	case owner == NoOwner:
		e.Out.AddUnrendered(finding.Gap{
			Code: refused.Code, Subject: finding.SourceNamed(refused.source), What: refused.What, Why: refused.Message,
		})
	default:
		why := refused.What + ": " + refused.Message
		e.Out.AddUnrendered(finding.Gap{Code: refused.Code, Subject: owner, What: owner.String(), Why: why})
	}
	return nil
}

// AsRefusal gives an error that is no refusal yet the code and the place.
func AsRefusal(err error, code finding.Code, at manifest.Source) *Refusal {
	if refused := (*Refusal)(nil); errors.As(err, &refused) {
		return refused
	}
	return Refuse(code, at, "%v", err)
}
