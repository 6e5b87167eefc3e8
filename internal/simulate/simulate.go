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
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// Simulation is the install of one plan into one cluster. Its steps are New, Install, CheckWorkloads and Result.
type Simulation struct {
	ctx      context.Context
	cluster  *cluster.Cluster
	plan     *render.Plan
	server   *admission.Server
	kyverno  *kyverno.Engine
	manager  *workload.Manager
	result   *finding.Cluster
	profiles *profile.Set
	world    *profile.World
	sites    profile.Sites
	// unowned are the objects that this run made outside a release, which no release then stumbles over.
	unowned map[cluster.ID]bool
}

// Check installs the plan into the cluster, which it changes. The caller finishes the result.
// It also returns the workloads that operators will make.
func Check(ctx context.Context, c *cluster.Cluster, plan *render.Plan, profiles *profile.Set) (*finding.Cluster, []Predicted, error) {
	if err := checkReplicas(plan); err != nil {
		return nil, nil, err
	}
	var predicted []Predicted
	result, err := limit.Within(ctx, func(ctx context.Context) (result *finding.Cluster, err error) {
		result, predicted, err = runInstall(ctx, c, plan, profiles)
		return result, err
	})
	return result, predicted, err
}

func runInstall(ctx context.Context, c *cluster.Cluster, plan *render.Plan, profiles *profile.Set) (*finding.Cluster, []Predicted, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer func() { c.Awaited = nil }()
	ctx = kyverno.WithCommand(ctx, kyverno.CommandOf(ctx))
	if err := rehearse(ctx, c, plan, profiles); err != nil {
		return nil, nil, err
	}
	s, err := New(ctx, c, plan, profiles)
	if err != nil {
		return nil, nil, err
	}
	if err := s.Install(); err != nil {
		return nil, nil, err
	}
	predicted, err := s.CheckWorkloads()
	if err != nil {
		return nil, nil, err
	}
	return s.Result(), predicted, nil
}

// New starts a simulation, whose goroutines end with ctx. The cluster first does what it is about to do by itself.
func New(ctx context.Context, c *cluster.Cluster, plan *render.Plan, profiles *profile.Set) (*Simulation, error) {
	s, err := newSimulation(ctx, c, plan)
	if err != nil {
		return nil, err
	}
	s.follow(profiles)
	return s, s.manager.EvictTainted()
}

func newSimulation(ctx context.Context, c *cluster.Cluster, plan *render.Plan) (*Simulation, error) {
	prefetch(c, plan)
	s := &Simulation{ctx: ctx, cluster: c, plan: plan, unowned: map[cluster.ID]bool{}}
	s.result = &finding.Cluster{
		Name: c.Name, KubernetesVersion: c.Version.String(), NodeCount: len(cluster.List[corev1.Node](c, "")), Pools: c.Pools(),
		Findings: slices.Clone(plan.Findings), Gaps: slices.Clone(plan.Gaps),
	}
	var err error
	engine := followGatekeeper(c)
	s.kyverno = kyverno.New(c, kyverno.CommandOf(ctx))
	if s.server, err = admission.New(c, engine, engine.LabelGuard(), s.kyverno); err != nil {
		return nil, err
	}
	s.server.Installing = installs(plan)
	s.server.Implied = func(kind schema.GroupVersionKind) (kube.API, bool) {
		if api, implied := kyverno.ImpliedAPI(c, kind); implied {
			return api, true
		}
		return gatekeeperAPI(c, kind)
	}
	if s.manager, err = workload.NewManager(ctx, c, s.server); err != nil {
		return nil, err
	}
	senders := sendersOf(plan)
	s.manager.Input = s.input
	s.manager.ActFor = func(written *manifest.Object) { s.actFor(senders[written]) }
	return s, nil
}

// Install sends the plan's steps, and lets the controllers settle after each.
func (s *Simulation) Install() error {
	defer s.actFor("")
	for _, step := range s.plan.Steps {
		if err := s.installStep(step); err != nil {
			return err
		}
	}
	return nil
}

func (s *Simulation) installStep(step install.Step) error {
	earlier := s.manager.Active()
	s.actFor(step.Application)
	s.checkRelease(step)
	if err := s.applyStep(step); err != nil {
		return err
	}
	if err := s.manager.Resync(); err != nil {
		return err
	}
	// The next step cannot help the workloads that the installer waits for, since it comes only once they are done or healthy.
	awaited := slices.DeleteFunc(s.manager.Active(), func(w *workload.Workload) bool {
		isAwaited := step.Hook != "" && w.Finishes() || step.Wait && w.ID.Kind != "CronJob"
		return !isAwaited || slices.Contains(earlier, w)
	})
	if err := s.check(awaited); err != nil {
		return err
	}
	s.manager.Retire(awaited...)
	for _, written := range step.Delete {
		s.uninstall(s.originOf(written, step.Namespace).ID)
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
	s.result.Workloads = append(s.result.Workloads, result.Summary)
	s.result.Findings = append(s.result.Findings, result.Findings...)
	s.result.Gaps = append(s.result.Gaps, result.Gaps...)
}

// Result adds what holds for the whole cluster to what was found. The caller finishes it.
func (s *Simulation) Result() *finding.Cluster {
	s.plan.DoubtStandIns(s.result)
	gaps := slices.Concat(s.cluster.Gaps, s.cluster.UnreadGaps())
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
	s.result.Notes = slices.Concat(s.cluster.Notes, s.plan.Notes, s.sites.Note())
	if s.cluster.Version.Minor() != kube.Embedded.Minor() {
		s.result.Notes = append(s.result.Notes, fmt.Sprintf(
			"Served kinds and Pod Security follow Kubernetes 1.%d; defaults, validation and scheduling are those of %s.",
			s.cluster.Version.Minor(), kube.Embedded))
	}
	return s.result
}
