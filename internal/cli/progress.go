package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/report"
)

const (
	// quietFor spares a short run its line.
	quietFor     = 700 * time.Millisecond
	redrawnEvery = 100 * time.Millisecond
	eraseLine    = "\r\x1b[K"
)

// progressLine is one line of a terminal that says how far the checks have come. It is erased whenever a check ends.
type progressLine struct {
	to    io.Writer
	width int
	now   func() time.Time

	mutex sync.Mutex
	// next is the earliest time at which it is drawn again.
	next  time.Time
	shown bool
}

// newProgressLine returns nil unless a person watches the terminal.
func newProgressLine(stderr io.Writer) *progressLine {
	style := styleOf(stderr)
	if !style.Private || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &progressLine{to: stderr, width: style.Width, now: time.Now, next: time.Now().Add(quietFor)}
}

// of returns what an engine reports to. The cluster's name is "" where there is only one.
func (p *progressLine) of(cluster string) func(engine.Progress) {
	if p == nil {
		return nil
	} else if cluster != "" {
		cluster = report.Plain(cluster) + ": "
	}
	return func(progress engine.Progress) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		switch text := progressText(progress); {
		case text == "" && p.shown:
			p.shown = false
			_, _ = io.WriteString(p.to, eraseLine)
		case text != "" && !p.now().Before(p.next):
			line := []rune(cluster + text)
			if p.width > 0 {
				line = line[:min(len(line), p.width-1)] // A line that wraps cannot be erased.
			}
			p.shown, p.next = true, p.now().Add(redrawnEvery)
			_, _ = io.WriteString(p.to, eraseLine+string(line))
		}
	}
}

func progressText(p engine.Progress) string {
	switch p.Phase {
	case engine.Rendering:
		return fmt.Sprintf("Rendering application %d of %d", p.Done+1, p.Total)
	case engine.Installing:
		return fmt.Sprintf("Simulating install step %d of %d", p.Done+1, p.Total)
	case engine.Judging:
		return "Checking the pods and their connections"
	}
	return ""
}
