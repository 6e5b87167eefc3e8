// Package simulate is the control plane in miniature. It installs a plan into a copy of a cluster,
// lets the controllers and the scheduler settle, and says what stands in the way.
package simulate

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/schedule/nodepool"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// Simulation is the install of one plan into one cluster. Its steps are New, Install, CheckWorkloads and Result.
type Simulation struct {
	ctx          context.Context
	cluster      *cluster.Cluster
	surroundings *surroundings.Surroundings
	plan         *render.Plan
	server       *admission.Server
	kyverno      *kyverno.Engine
	manager      *workload.Manager
	result       *finding.Cluster
	profiles     *profile.Set
	view         *profile.View
	sites        profile.Sites
	// unowned are the objects that this run made outside a release, which no release then stumbles over.
	unowned map[cluster.ID]bool
	applying
	// before holds what the cluster had, or nil, in each place that the install has changed.
	before map[cluster.ID]kube.Object
	// refusedFirst is what was said of an object in the installer's dry run, until it is sent.
	refusedFirst map[*manifest.Object][]finding.Finding
	waits        *waits
	rights       *access.Rights
	autoscaling  autoscaling
	onProgress   func(done, total int)
	// listed is the last answer of input.
	listed listedInput
	// sleepless has every workload admitted again after every step. Tests compare that with the usual way.
	sleepless bool
}

// Options are what a simulation needs besides its cluster.
type Options struct {
	Surroundings *surroundings.Surroundings
	Profiles     *profile.Set
	// Kyverno may be nil.
	Kyverno *kyverno.Command
	// OnLimit, unless it is nil, is told of a policy that was stopped at a limit. That is otherwise only a gap.
	OnLimit func(error)
	// OnProgress, unless it is nil, is called before each step.
	OnProgress func(done, total int)
}

// New starts a simulation, which changes the cluster, and whose goroutines end with ctx.
func New(ctx context.Context, c *cluster.Cluster, plan *render.Plan, options Options) (*Simulation, error) {
	if err := checkReplicas(plan); err != nil {
		return nil, err
	}
	if err := rehearse(ctx, c, plan, options); err != nil {
		return nil, err
	}
	return begin(ctx, c, plan, options)
}

// begin lets the cluster first do what it is about to do by itself.
func begin(ctx context.Context, c *cluster.Cluster, plan *render.Plan, options Options) (*Simulation, error) {
	s, err := newSimulation(ctx, c, plan, options)
	if err != nil {
		return nil, err
	}
	return s, s.manager.EvictTainted()
}

func newSimulation(ctx context.Context, c *cluster.Cluster, plan *render.Plan, options Options) (*Simulation, error) {
	prefetch(c, plan)
	s := &Simulation{ctx: ctx, cluster: c, surroundings: options.Surroundings, plan: plan, unowned: map[cluster.ID]bool{}}
	s.result = &finding.Cluster{
		Name: c.Name, KubernetesVersion: c.Version.String(), NodeCount: len(cluster.List[corev1.Node](c, "")), Pools: nodepool.Group(c),
		Findings: slices.Clone(plan.Findings), Gaps: slices.Clone(plan.Gaps),
	}
	s.applying, s.onProgress = newApplying(), options.OnProgress
	s.rememberBefore()
	s.rights = access.NewRights(c, s.surroundings.Review)
	s.refusedFirst, s.waits = map[*manifest.Object][]finding.Finding{}, newWaits()
	var err error
	engine := followGatekeeper(c, s.surroundings.Scrubber)
	s.kyverno = kyverno.New(c, options.Kyverno)
	engine.OnLimit, s.kyverno.OnLimit = options.OnLimit, options.OnLimit
	if s.server, err = admission.New(c, s.surroundings, engine, engine.LabelGuard(), s.kyverno); err != nil {
		return nil, err
	}
	s.server.Installing = installs(plan)
	s.server.Implied = func(kind schema.GroupVersionKind) (kube.API, bool) {
		if api, implied := kyverno.ImpliedAPI(c, kind); implied {
			return api, true
		}
		return gatekeeperAPI(c, kind)
	}
	if s.manager, err = workload.NewManager(ctx, c, s.surroundings, s.server); err != nil {
		return nil, err
	}
	senders := sendersOf(plan)
	s.manager.Input, s.manager.Wiring = s.input, s.pendingWiring()
	s.manager.ActFor = func(written *manifest.Object) { s.actFor(senders[written]) }
	s.follow(options.Profiles)
	return s, nil
}

// Install sends the plan's steps, and lets the controllers settle after each.
func (s *Simulation) Install() error {
	defer s.actFor("")
	for i, step := range s.plan.Steps {
		if s.onProgress != nil {
			s.onProgress(i, len(s.plan.Steps))
		}
		if err := s.installStep(step, s.plan.Steps[i+1:]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Simulation) installStep(step install.Step, later []install.Step) error {
	if err := s.awaitDependencies(step.Application); err != nil {
		return err
	}
	earlier := s.manager.Added()
	s.actFor(step.Application)
	if err := s.tryFirst(step); err != nil {
		return err
	}
	s.checkHelmRequests(step)
	if err := s.checkRelease(step); err != nil {
		return err
	}
	if err := s.applyStep(step); err != nil {
		return err
	}
	if err := s.manager.Resync(s.dueAfter(step, later)...); err != nil {
		return err
	}
	// The next step cannot help the workloads that the installer waits for, since it comes only once they are done or healthy.
	awaited := slices.DeleteFunc(s.manager.ActiveSince(earlier), func(w *workload.Workload) bool {
		inWave := step.Wait && w.ID.Kind != "CronJob" && (step.Health == nil || step.Health.Covers(w.Written))
		isAwaited := step.Hook != "" && w.Finishes() || inWave
		return !isAwaited
	})
	if err := s.check(awaited); err != nil {
		return err
	}
	s.awaitStep(step)
	s.manager.Retire(awaited...)
	for _, written := range step.Delete {
		id := s.originOf(written, step.Namespace).ID
		s.authorizeOn(id, step.As, ", which the hook's delete policy asks for", "delete")
		s.uninstall(id)
	}
	return nil
}

func (s *Simulation) check(workloads []*workload.Workload) error {
	results, err := s.manager.Check(workloads...)
	for _, result := range results {
		s.addResult(result)
	}
	return err
}

func (s *Simulation) addResult(result workload.Result) {
	s.softenDoubtedKeys(&result)
	s.result.Workloads = append(s.result.Workloads, result.Summary)
	s.result.Findings = append(s.result.Findings, result.Findings...)
	s.result.Gaps = append(s.result.Gaps, result.Gaps...)
}

// Result adds what holds for the whole cluster to what was found. The caller finishes it.
func (s *Simulation) Result() *finding.Cluster {
	s.cluster.Awaited = nil
	s.reportRemovals()
	s.plan.DoubtStandIns(s.result)
	gaps := slices.Concat(s.surroundings.Gaps, s.cluster.UnreadGaps())
	// A lookup that has stopped a chart is among the plan's gaps already.
	gaps = slices.DeleteFunc(gaps, func(gap finding.Gap) bool {
		isSame := func(own finding.Gap) bool { return own.Code == gap.Code && own.Subject == gap.Subject }
		return gap.Code == finding.ValueUnknown && slices.ContainsFunc(s.plan.Gaps, isSame)
	})
	s.result.Gaps = append(s.result.Gaps, gaps...)
	if finding.HasBlocking(gaps) {
		for i, w := range s.result.Workloads {
			if w.Verdict == finding.Runs && w.Wanted > 0 {
				s.result.Workloads[i].Verdict = finding.Unknown
			}
		}
	}
	s.result.Notes = slices.Concat(s.surroundings.Notes, s.plan.Notes, s.sites.Note(), s.autoscaling.notes(s.result.Workloads))
	if s.cluster.Version.Minor() != kube.Embedded.Minor() {
		s.result.Notes = append(s.result.Notes, fmt.Sprintf(
			"Served kinds and Pod Security follow Kubernetes 1.%d; defaults, validation and scheduling are those of %s.",
			s.cluster.Version.Minor(), kube.Embedded))
	}
	return s.result
}
