package argocd

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// syncWindow is a time in which a project allows or denies syncs.
type syncWindow struct {
	Kind         string   `json:"kind"`
	Schedule     string   `json:"schedule"`
	Duration     string   `json:"duration"`
	TimeZone     string   `json:"timeZone"`
	Applications []string `json:"applications"`
	Namespaces   []string `json:"namespaces"`
	Clusters     []string `json:"clusters"`
	ManualSync   bool     `json:"manualSync"`
	AndOperator  bool     `json:"andOperator"`
}

func (w syncWindow) appliesTo(app *application) bool {
	destination := app.spec.Destination
	var answers []bool
	if len(w.Applications) > 0 {
		answers = append(answers, anyMatches(w.Applications, app.Name))
	}
	if len(w.Clusters) > 0 {
		answers = append(answers, anyMatches(w.Clusters, destination.Name+destination.Server))
	}
	if len(w.Namespaces) > 0 {
		answers = append(answers, anyMatches(w.Namespaces, destination.Namespace))
	}
	return slices.Contains(answers, true) && (!w.AndOperator || !slices.Contains(answers, false))
}

// checkWindows does not ask what time it is, since a window that opens later only delays the sync.
func (app *application) checkWindows() {
	windows := slices.DeleteFunc(slices.Clone(app.project.Windows), func(w syncWindow) bool { return !w.appliesTo(app) })
	if len(windows) == 0 {
		return
	}
	out, at, whose := app.env.Out, app.Locate("spec.project"), "project "+app.projectName()
	timed, err := parseWindows(windows)
	if err != nil {
		out.AddError(finding.ArgoCDSyncHeld, app.Identity(), at, fmt.Sprintf("a sync window of %s blocks every sync, since %v", whose, err))
		return
	}
	isClosed := func(manual bool) bool {
		key := install.JSONOf([]any{windows, manual})
		if _, known := app.memory.closed[key]; !known {
			app.memory.closed[key] = neverOpen(timed, manual)
		}
		return app.memory.closed[key]
	}
	switch {
	case isClosed(true):
		out.AddError(finding.ArgoCDSyncHeld, app.Identity(), at, "the sync windows of "+whose+" never allow a sync")
	case app.isAutomated() && isClosed(false):
		out.AddWarning(finding.ArgoCDSyncHeld, app.Identity(), at, "the sync windows of "+whose+" allow only a manual sync")
	case app.isAutomated() || slices.ContainsFunc(windows, func(w syncWindow) bool { return !w.ManualSync }):
		out.AddNote("The sync windows of %s may delay a sync", whose)
	}
}

type timedWindow struct {
	syncWindow
	schedule cron.Schedule
	duration time.Duration
	offset   time.Duration
}

// referenceYear is a leap year, so that every date is in it.
var referenceYear = time.Date(2028, time.January, 1, 0, 0, 30, 0, time.UTC)

func parseWindows(windows []syncWindow) (timed []timedWindow, err error) {
	for _, w := range windows {
		one := timedWindow{syncWindow: w}
		// The parser panics on a time zone that nothing follows.
		if !strings.Contains(w.Schedule, " ") {
			return nil, fmt.Errorf("its schedule %q does not parse", w.Schedule)
		}
		if one.schedule, err = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(w.Schedule); err != nil {
			return nil, fmt.Errorf("its schedule %q does not parse", w.Schedule)
		}
		if one.duration, err = time.ParseDuration(w.Duration); err != nil {
			return nil, fmt.Errorf("its duration %q does not parse; write it as 90m or 24h", w.Duration)
		}
		if zone, err := time.LoadLocation(w.TimeZone); err == nil {
			_, seconds := referenceYear.In(zone).Zone()
			one.offset = time.Duration(seconds) * time.Second
		}
		timed = append(timed, one)
	}
	return timed, nil
}

// neverOpen tries each minute until the schedules repeat.
func neverOpen(windows []timedWindow, manual bool) bool {
	days := 7
	for _, w := range windows {
		if fields := strings.Fields(w.Schedule); fields[len(fields)-3] != "*" || fields[len(fields)-2] != "*" {
			days = 366
		}
	}
	// starts holds the earliest start of each window that has not ended yet, in its own time. It is zero if there is none.
	starts, now := make([]time.Time, len(windows)), referenceYear
	for i, w := range windows {
		starts[i] = w.schedule.Next(now.Add(w.offset - w.duration))
	}
	for end := now.AddDate(0, 0, days); now.Before(end); now = now.Add(time.Minute) {
		denied, allowed, needsAllow := false, false, false
		for i, w := range windows {
			local := now.Add(w.offset)
			if !starts[i].IsZero() && !starts[i].After(local.Add(-w.duration)) {
				starts[i] = w.schedule.Next(local.Add(-w.duration))
			}
			active, binds := !starts[i].IsZero() && starts[i].Before(local), !manual || !w.ManualSync
			switch {
			case w.Kind == "deny" && active:
				// While a deny window is active, it alone decides.
				denied, allowed = denied || binds, true
			case w.Kind == "allow":
				allowed, needsAllow = allowed || active, needsAllow || binds
			}
		}
		if !denied && (allowed || !needsAllow) {
			return false
		}
	}
	return true
}
