//go:build unix

package main

import "fmt"

// figure is one line of the result.
type figure struct {
	work, own, peer string
	value           float64
	unit            string
	// bound is the target, or 0 if there is none. It is the most that the value may be, unless atLeast is set.
	bound   float64
	atLeast bool
}

func (f figure) String() string {
	target, verdict := fmt.Sprintf("at most %g%s", f.bound, f.unit), "met"
	if f.atLeast {
		target = fmt.Sprintf("at least %g%s", f.bound, f.unit)
	}
	if f.bound == 0 {
		target, verdict = "", ""
	} else if f.atLeast && f.value < f.bound || !f.atLeast && f.value > f.bound {
		verdict = "MISSED"
	}
	decimals := 2
	if f.value >= 20 {
		decimals = 0
	}
	return fmt.Sprintf("%s\t%s\t%s\t%.*f%s\t%s\t%s", f.work, f.own, f.peer, decimals, f.value, f.unit, target, verdict)
}

func cpuRatio(work string, own measurement, peerName string, peer measurement, most float64) figure {
	return figure{
		work: work, own: own.String(), peer: peerName + ": " + peer.String(), value: own.cpu.Seconds() / peer.cpu.Seconds(),
		unit: "x", bound: most,
	}
}

func peakMemory(work string, own measurement, mostMiB float64) figure {
	return figure{work: work, own: own.String(), value: float64(own.peakBytes >> 20), unit: " MiB", bound: mostMiB}
}
