package engine

// Phase is a part of a check that may take long.
type Phase int

const (
	// Ended is reported once a check is over, whatever its outcome.
	Ended Phase = iota
	// Rendering counts applications. Their total grows as some deliver others.
	Rendering
	// Installing counts the plan's steps.
	Installing
	// Judging counts nothing.
	Judging
)

// Progress says how far a check has come.
type Progress struct {
	Phase       Phase
	Done, Total int
}

// counting returns the function that a phase calls before each of its parts.
func (e *Engine) counting(phase Phase) func(done, total int) {
	return func(done, total int) { e.report(Progress{phase, done, total}) }
}

func (e *Engine) report(progress Progress) {
	if e.OnProgress != nil {
		e.OnProgress(progress)
	}
}
