package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/simulate"
)

// Request says what is to be checked.
type Request struct {
	// Inputs are as the user names them.
	Inputs  []string
	Options render.Options
	// Plan takes the place of the inputs, if Render has made it for this target.
	Plan *render.Plan
	// Steps take the place of the inputs, for objects that are at hand. Gaps say what they may lack.
	Steps []install.Step
	Gaps  []finding.Gap

	// OnlyPlacement leaves out the stages that cannot keep a pod from its node.
	OnlyPlacement bool

	// Amend may change the plan and the cluster before the install. It may be nil.
	Amend Stage
	// Review may change the result before it is finished. It may be nil.
	Review Stage
}

// Check is one check of one cluster. Each stage fills in a part.
type Check struct {
	Engine *Engine
	// Target is changed by the install.
	Target *target.Target
	Plan   *render.Plan
	Result *finding.Cluster
	// Predicted are the workloads that operators will make.
	Predicted []simulate.Predicted

	simulation *simulate.Simulation
	// simulating ends with the check, or with the error of a policy that has passed a limit. The plan outlives it.
	simulating context.Context
	stop       context.CancelCauseFunc
}

// Stage is one step of a check. Its error means that willrun could not do its job, and ends the check.
type Stage func(context.Context, *Check) error

// stages are those of every check, in order.
func stages(request Request) []Stage {
	connect, trace := Stage(checkConnections), Stage(traceValues)
	if request.OnlyPlacement {
		connect, trace = nil, nil
	}
	return []Stage{
		renderInputs(request),
		request.Amend,
		startSimulation,
		installPlan,
		checkWorkloads,
		connect,
		collectResult,
		trace,
		attribute,
		addTargetResults,
		request.Review,
		finish,
	}
}

// Check installs a request into the target, which it changes. To check a target again, give each check a clone.
func (e *Engine) Check(ctx context.Context, t *target.Target, request Request) (*Check, error) {
	check := &Check{Engine: e, Target: t}
	check.simulating, check.stop = context.WithCancelCause(ctx)
	defer check.stop(nil)
	defer e.report(Progress{Phase: Ended})
	for _, stage := range stages(request) {
		if stage == nil {
			continue
		}
		err := stage(ctx, check)
		if err = t.RootCause(cmp.Or(limit.Runaway(err), context.Cause(check.simulating), err)); err != nil {
			return nil, err
		}
	}
	return check, nil
}

// Render is the first stage of a check by itself.
func (e *Engine) Render(ctx context.Context, t *target.Target, request Request) (*render.Plan, error) {
	request.Options.OnProgress = e.counting(Rendering)
	defer e.report(Progress{Phase: Ended})
	return simulate.Plan(ctx, t.Cluster, &t.Surroundings, request.Inputs, request.Options, e.Profiles)
}

func renderInputs(request Request) Stage {
	return func(ctx context.Context, check *Check) (err error) {
		if check.Plan = request.Plan; check.Plan != nil {
			return nil
		} else if request.Steps == nil {
			check.Plan, err = check.Engine.Render(ctx, check.Target, request)
			return err
		}
		check.Plan = render.NewPlan(slices.Clone(request.Steps)...)
		check.Plan.Gaps = slices.Clone(request.Gaps)
		return nil
	}
}

func startSimulation(_ context.Context, check *Check) (err error) {
	options := check.Engine.simulation(check.Target)
	options.OnLimit, options.OnProgress = check.stop, check.Engine.counting(Installing)
	check.simulation, err = simulate.New(check.simulating, check.Target.Cluster, check.Plan, options)
	return err
}

// installPlan sends the plan's objects step by step, and lets the controllers and the scheduler settle after each.
func installPlan(_ context.Context, check *Check) error { return check.simulation.Install() }

// checkWorkloads says whether the pods are created, placed and started, also those that operators will make.
func checkWorkloads(_ context.Context, check *Check) (err error) {
	check.Engine.report(Progress{Phase: Judging})
	check.Predicted, err = check.simulation.CheckWorkloads()
	return err
}

// checkConnections says whether what was installed can reach and be reached, has its rights, and is acted on.
func checkConnections(_ context.Context, check *Check) error {
	return check.simulation.CheckConnections(check.Predicted)
}

func collectResult(_ context.Context, check *Check) error {
	check.Result = check.simulation.Result()
	return nil
}

// traceValues says of each finding which Helm value fills its field.
func traceValues(_ context.Context, check *Check) error {
	check.Plan.TraceValues(check.Result)
	return check.Plan.Exceeded()
}

// attribute says of each finding which application it belongs to. What an operator makes belongs to the operator's.
func attribute(_ context.Context, check *Check) error {
	owners := map[finding.Object][]finding.Object{}
	for _, workload := range check.Predicted {
		owners[workload.Summary.Object] = []finding.Object{workload.Owner, workload.Instance.Object}
	}
	check.Plan.Attribute(check.Result, owners)
	return nil
}

// addTargetResults adds what belongs to no application: the warnings about the assumptions, and what could not be read.
func addTargetResults(_ context.Context, check *Check) error {
	check.Result.Findings = append(check.Result.Findings, check.Target.Warnings...)
	check.Result.Gaps = append(check.Result.Gaps, check.Target.Cluster.UnreadGaps()...)
	return nil
}

func finish(_ context.Context, check *Check) error {
	check.Result.Finish()
	return nil
}
