package install

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"
)

// Task is work that nothing later in the plan depends on, such as the experiments on a chart's values. The tasks of all
// applications run beside each other and beside the rest of the render.
type Task struct {
	// Work must touch nothing but what is its own.
	Work func()
	// Report adds warnings, gaps and notes. They take the place in the plan at which the task was added.
	Report func(*Output) error
}

// task is a Task in an Output.
type task struct {
	Task
	// findings, gaps and notes count those that came before it.
	findings, gaps, notes int
	application           string
	// done gives what Work has panicked with, or nil. It is nil itself until the task is started.
	done chan any
}

// AddTask records a task, which does not run unless it is started.
func (o *Output) AddTask(added Task) {
	o.tasks = append(o.tasks, &task{Task: added, findings: len(o.Findings), gaps: len(o.Gaps), notes: len(o.Notes)})
}

// StartTasks starts those that still wait, once nothing will take them back. They share the cores.
func (o *Output) StartTasks(ctx context.Context, cores *semaphore.Weighted) {
	for _, t := range slices.Backward(o.tasks) {
		if t.done != nil {
			return
		}
		t.done = make(chan any, 1)
		go func() {
			defer func() { t.done <- recover() }()
			if cores.Acquire(ctx, 1) == nil {
				defer cores.Release(1)
				t.Work()
			}
		}()
	}
}

// FinishTasks runs the tasks to their end, and puts their reports in. No mark or doubt is valid afterwards.
func (o *Output) FinishTasks(ctx context.Context, cores *semaphore.Weighted) error {
	o.StartTasks(ctx, cores)
	reports := make([]*Output, len(o.tasks))
	for i, t := range o.tasks {
		if cause := <-t.done; cause != nil {
			panic(cause)
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		reports[i] = NewOutput()
		before := reports[i].Mark()
		if err := t.Report(reports[i]); err != nil {
			return err
		}
		reports[i].Credit(before, t.application)
	}
	for i, t := range slices.Backward(o.tasks) {
		o.Findings = slices.Insert(o.Findings, t.findings, reports[i].Findings...)
		o.Gaps = slices.Insert(o.Gaps, t.gaps, reports[i].Gaps...)
		o.Notes = slices.Insert(o.Notes, t.notes, reports[i].Notes...)
	}
	notes := o.Notes
	o.tasks, o.Notes = nil, nil
	for _, note := range notes {
		o.AddNote("%s", note)
	}
	return nil
}
