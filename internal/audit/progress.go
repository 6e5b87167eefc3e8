package audit

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"
)

// Bar shows an audit's progress on one line of a terminal. A short audit ends before it appears.
type Bar struct {
	done, total   atomic.Int64
	stop, stopped chan struct{}
}

// StartBar draws on a terminal at each interval, until Stop.
func StartBar(terminal io.Writer, width int, interval time.Duration) *Bar {
	b := &Bar{stop: make(chan struct{}), stopped: make(chan struct{})}
	go func() {
		defer close(b.stopped)
		const erase = "\r\x1b[K"
		for ticks, drawn := time.Tick(interval), false; ; drawn = true {
			select {
			case <-ticks:
				_, _ = io.WriteString(terminal, erase+progressLine(b.done.Load(), b.total.Load(), width))
			case <-b.stop:
				if drawn {
					_, _ = io.WriteString(terminal, erase)
				}
				return
			}
		}
	}()
	return b
}

// Set is an Options.Progress.
func (b *Bar) Set(done, total int) {
	b.done.Store(int64(done))
	b.total.Store(int64(total))
}

// Stop erases the bar.
func (b *Bar) Stop() {
	close(b.stop)
	<-b.stopped
}

func progressLine(done, total int64, width int) string {
	if done == 0 {
		return "reading the policies"
	} else if total < done {
		return fmt.Sprintf("auditing: %d objects", done)
	}
	counts := fmt.Sprintf("%*d/%d", len(fmt.Sprint(total)), done, total)
	cells := min(40, width-len(counts)-len("auditing [] ")-1)
	if cells < 5 {
		return counts
	}
	filled := int(int64(cells) * done / total)
	return fmt.Sprintf("auditing [%s%s] %s", strings.Repeat("#", filled), strings.Repeat("-", cells-filled), counts)
}
