package audit

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// headroom is how much garbage may gather between two collections. Go's default is as much again as is in use.
const headroom = 14 << 20

// SaveMemory keeps the whole process small until restore is called. It leaves a user's GOGC and GOMEMLIMIT alone.
func SaveMemory() (restore func()) {
	releaseProgram()
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ticks:
				debug.SetMemoryLimit(neededMemory())
			case <-stop:
				return
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}

// neededMemory is what is in use and the runtime's overhead, with headroom. It grows with a large inventory, where
// a fixed limit would leave no time for anything but collecting.
func neededMemory() int64 {
	var bytes [5]int64
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	for i, sample := range samples {
		bytes[i] = int64(sample.Value.Uint64())
	}
	live, overhead := bytes[0], bytes[1]-bytes[2]-bytes[3]-bytes[4]
	return live + overhead + max(headroom, live/3)
}
