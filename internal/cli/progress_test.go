package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/willrun/willrun/internal/engine"
)

func TestProgressWaitsFitsTheLineAndIsErased(t *testing.T) {
	var terminal strings.Builder
	now := time.Unix(0, 0)
	line := &progressLine{to: &terminal, width: 36, now: func() time.Time { return now }, next: now.Add(quietFor)}
	report := line.of("prod")
	for _, step := range []struct {
		after    time.Duration
		progress engine.Progress
		want     string
	}{
		{0, engine.Progress{Phase: engine.Rendering, Total: 9}, ""},
		{0, engine.Progress{Phase: engine.Ended}, ""},
		{quietFor, engine.Progress{Phase: engine.Rendering, Done: 1, Total: 9}, eraseLine + "prod: Rendering application 2 of 9"},
		{redrawnEvery / 2, engine.Progress{Phase: engine.Rendering, Done: 2, Total: 9}, ""},
		{redrawnEvery, engine.Progress{Phase: engine.Judging}, eraseLine + "prod: Checking the pods and their c"},
		{0, engine.Progress{Phase: engine.Ended}, eraseLine},
	} {
		terminal.Reset()
		now = now.Add(step.after)
		if report(step.progress); terminal.String() != step.want {
			t.Errorf("%+v writes %q, want %q", step.progress, terminal.String(), step.want)
		}
	}
	if newProgressLine(&terminal).of("") != nil {
		t.Error("what is no terminal gets a line")
	}
}
