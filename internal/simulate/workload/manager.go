// Package workload is the controller manager in miniature. It makes and places the pods of workloads, as their controllers
// and the scheduler would, and says what stands in their way. It knows nothing of installers.
package workload

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/profile/wiring"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

// Manager runs the controllers of a cluster's workloads.
type Manager struct {
	// Sites are the cluster's platforms, and Input is what is being installed. Both may be nil.
	Sites profile.Sites
	Input rules.Input
	// Wiring, unless it is nil, gives what the profiles know of the cluster and that input.
	Wiring func() *wiring.Graph
	// ActFor is told whose controller acts next.
	ActFor func(*manifest.Object)

	ctx          context.Context
	cluster      *cluster.Cluster
	surroundings *surroundings.Surroundings
	server       *admission.Server
	scheduler    *schedule.Scheduler
	journal      *journal
	nodeCount    int
	// active are the workloads whose controllers still act.
	active []*Workload
	// charges are what the new nodes of the checked workloads count against their pools' limits.
	charges schedule.Charges
	// evictedFrom has the former node of each pod that stands for the replacement of an evicted one.
	evictedFrom map[cluster.ID]string
	// ending holds the answers of endingPods.
	ending map[string][]*corev1.Pod
}

// NewManager returns a manager whose goroutines end with ctx.
func NewManager(ctx context.Context, c *cluster.Cluster, around *surroundings.Surroundings, server *admission.Server) (*Manager, error) {
	scheduler, err := schedule.New(ctx, c, around.Settings.NodeTemplates)
	return &Manager{
		ActFor: func(*manifest.Object) {},
		ctx:    ctx, cluster: c, surroundings: around, server: server, scheduler: scheduler, journal: newJournal(c),
		nodeCount: len(cluster.List[corev1.Node](c, "")), evictedFrom: map[cluster.ID]string{}, ending: map[string][]*corev1.Pod{},
	}, err
}

// Autoscaler names what adds nodes to the cluster, or is "".
func (m *Manager) Autoscaler() string { return m.scheduler.Autoscaler() }

// Try runs an experiment and undoes what it did to the cluster. Experiments may nest.
func (m *Manager) Try(experiment func() error) error { return m.journal.try(experiment) }

// Add makes a workload active, in the place of an earlier one of the same name.
func (m *Manager) Add(w *Workload) {
	if w.ID.Name != "" && !w.Refused() {
		m.active = slices.DeleteFunc(m.active, func(earlier *Workload) bool { return earlier.ID == w.ID })
	}
	m.active = append(m.active, w)
}

// Active returns the workloads whose controllers still act.
func (m *Manager) Active() []*Workload { return slices.Clone(m.active) }

// Retire stops the controllers of workloads that an installer has waited for. The pods that end by themselves are gone by then.
func (m *Manager) Retire(workloads ...*Workload) {
	for _, w := range workloads {
		for _, r := range w.replicas {
			if w.Finishes() {
				w.deletePod(r.pod)
			}
		}
	}
	m.active = slices.DeleteFunc(m.active, func(w *Workload) bool { return slices.Contains(workloads, w) })
}

// Resync has the active workloads' pods admitted anew, since a change to the cluster may change the answer, and settles them.
func (m *Manager) Resync() error {
	for _, w := range m.active {
		w.admitted, w.claims = nil, admission.Response{}
	}
	return m.Settle(m.active...)
}

// Settle lets the controllers act until nothing changes. Where real ones would race for room, the pods
// with the fewest choices go first, so that a failure is one that no luck would avoid.
func (m *Manager) Settle(workloads ...*Workload) error {
	workloads = slices.Clone(workloads)
	for _, w := range workloads {
		m.ActFor(w.Written)
		if err := w.prepare(); err != nil {
			return w.failed(err)
		}
	}
	slices.SortStableFunc(workloads, func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(b.priority(), a.priority()), cmp.Compare(a.schedulingRank(), b.schedulingRank()))
	})
	for revision := -1; revision != m.cluster.Revision(); {
		revision = m.cluster.Revision()
		for _, w := range workloads {
			m.ActFor(w.Written)
			if err := w.sync(); err != nil {
				return w.failed(err)
			}
		}
	}
	return nil
}
