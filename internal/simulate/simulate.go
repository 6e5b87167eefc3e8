// Package simulate is the control plane in miniature. It installs a plan into a copy of a cluster,
// lets the controllers and the scheduler settle, and says what stands in the way.
package simulate

import (
	"cmp"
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
	"github.com/willrun/willrun/internal/schedule"
)

type simulation struct {
	ctx       context.Context
	cluster   *cluster.Cluster
	plan      *render.Plan
	server    *admission.Server
	kyverno   *kyverno.Engine
	scheduler *schedule.Scheduler
	journal   *journal
	result    *finding.Cluster
	profiles  *profile.Set
	world     *profile.World
	sites     profile.Sites
	// active are the workloads whose controllers still act.
	active []*workload
	// unowned are the objects that this run made outside a release, which no release then stumbles over.
	unowned map[identity]bool
	// senders gives the application of each object of the plan. It is nil until it is needed.
	senders map[*manifest.Object]string
	// charges are what the new nodes of the concluded workloads count against their pools' limits.
	charges schedule.Charges
	// evictedFrom has the former node of each pod that stands for the replacement of an evicted one.
	evictedFrom map[identity]string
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
	s, err := newSimulation(ctx, c, plan)
	if err != nil {
		return nil, nil, err
	}
	s.follow(profiles)
	if err := s.evictTainted(); err != nil {
		return nil, nil, err
	}
	for _, step := range plan.Steps {
		if err := s.run(step); err != nil {
			return nil, nil, err
		}
	}
	s.actFor("")
	predicted, err := s.concludeWithOperators()
	if err != nil {
		return nil, nil, err
	}
	plan.DoubtStandIns(s.result)
	s.addContext()
	return s.result, predicted, nil
}

func newSimulation(ctx context.Context, c *cluster.Cluster, plan *render.Plan) (*simulation, error) {
	prefetch(c, plan)
	s := &simulation{ctx: ctx, cluster: c, plan: plan, unowned: map[identity]bool{}, journal: newJournal(c)}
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
	s.scheduler, err = schedule.New(ctx, c)
	return s, err
}

func (s *simulation) run(step install.Step) error {
	earlier := slices.Clone(s.active)
	s.actFor(step.Application)
	s.checkRelease(step)
	if err := s.applyStep(step); err != nil {
		return err
	}
	for _, w := range s.active {
		// What this step brought may change what admission says.
		w.admitted, w.claims = nil, admission.Response{}
	}
	if err := s.settle(s.active); err != nil {
		return err
	}
	if step.Hook != "" {
		hooks := slices.DeleteFunc(slices.Clone(s.active), func(w *workload) bool { return slices.Contains(earlier, w) || !w.finishes() })
		if err := s.conclude(hooks); err != nil {
			return err
		}
		for _, hook := range hooks {
			s.retire(hook)
		}
	}
	if step.Wait {
		// The next wave cannot help these workloads, since it comes only once they are healthy.
		awaited := slices.DeleteFunc(slices.Clone(s.active), func(w *workload) bool { return slices.Contains(earlier, w) || w.id.kind.Kind == "CronJob" })
		if err := s.conclude(awaited); err != nil {
			return err
		}
		s.active = slices.DeleteFunc(s.active, func(w *workload) bool { return slices.Contains(awaited, w) })
		for _, w := range awaited {
			if w.finishes() {
				s.retire(w)
			}
		}
	}
	for _, written := range step.Delete {
		s.uninstall(s.identify(written, step.Namespace))
	}
	return nil
}

// settle lets the controllers act until nothing changes. Where real ones would race for room, the pods
// with the fewest choices go first, so that a failure is one that no luck would avoid.
func (s *simulation) settle(workloads []*workload) error {
	workloads = slices.Clone(workloads)
	for _, w := range workloads {
		s.actForSenderOf(w.written)
		if err := w.prepare(); err != nil {
			return w.failed(err)
		}
	}
	slices.SortStableFunc(workloads, func(a, b *workload) int {
		return cmp.Or(cmp.Compare(b.priority(), a.priority()), cmp.Compare(a.freedom(), b.freedom()))
	})
	for revision := -1; revision != s.cluster.Revision(); {
		revision = s.cluster.Revision()
		for _, w := range workloads {
			s.actForSenderOf(w.written)
			if err := w.sync(); err != nil {
				return w.failed(err)
			}
		}
	}
	return nil
}

// retire removes a hook's pods, which have finished by the next step.
func (s *simulation) retire(hook *workload) {
	for _, r := range hook.replicas {
		hook.deletePod(r.pod)
	}
	s.active = slices.DeleteFunc(s.active, func(w *workload) bool { return w == hook })
}

// addContext adds what holds for the whole cluster.
func (s *simulation) addContext() {
	for i, gap := range s.result.Gaps {
		if gap == noNodes && s.cluster.Fetches() {
			s.result.Gaps[i].Why = "no Node is known"
		}
	}
	gaps := slices.Concat(s.cluster.Gaps, s.cluster.UnreadGaps())
	// A lookup that has stopped a chart is among the plan's gaps already.
	gaps = slices.DeleteFunc(gaps, func(gap finding.Gap) bool {
		return slices.ContainsFunc(s.plan.Gaps, func(own finding.Gap) bool { return own.What == gap.What && own.Why == gap.Why })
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
			"Served kinds and Pod Security follow Kubernetes 1.%d; defaults, validation and scheduling are those of %s.", s.cluster.Version.Minor(), kube.Embedded))
	}
}
