package audit

import (
	"strings"
	"testing"
	"time"
)

type lines chan string

func (l lines) Write(text []byte) (int, error) {
	select {
	case l <- string(text):
	default:
	}
	return len(text), nil
}

func TestBarFitsAndGoes(t *testing.T) {
	terminal := make(lines, 1<<16)
	bar := StartBar(terminal, 28, time.Millisecond)
	bar.Set(5, 10)
	for line := range terminal {
		if strings.HasSuffix(line, "auditing [#####-----]  5/10") {
			break
		} else if !strings.Contains(line, "reading") && !strings.Contains(line, "5 objects") {
			t.Fatalf("the bar is %q", line)
		}
	}
	bar.Stop()
	close(terminal)
	last := ""
	for last = range terminal {
	}
	if last != "\r\x1b[K" {
		t.Errorf("the terminal is left with %q", last)
	}
}
