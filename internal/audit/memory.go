package audit

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is how much garbage may gather between two collections. Go's default, as much again as is in use, makes
// a small audit spend a fifth of its time collecting, and a large one take twice the memory that it needs.
const headroom = 24 << 20

// paceEvery is the number of objects between two adjustments.
const paceEvery = 64

// pacer sets the garbage collector's pace while objects stream. It leaves a user's GOGC alone.
type pacer struct {
	original int
	active   bool
}

func (p *pacer) adjust() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := min(max(100*headroom/(live[0].Value.Uint64()+1), 25), 400)
	if previous := debug.SetGCPercent(int(percent)); !p.active {
		p.original, p.active = previous, true
	}
}

func (p *pacer) stop() {
	if p.active {
		debug.SetGCPercent(p.original)
	}
}
