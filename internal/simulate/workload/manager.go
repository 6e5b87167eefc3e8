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
	"github.com/willrun/willrun/internal/kube"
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
	// named has them by their name, and added counts all that ever were active.
	named    map[cluster.ID][]*Workload
	added    int
	sleepers sleepers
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
	m := &Manager{
		ActFor: func(*manifest.Object) {},
		ctx:    ctx, cluster: c, surroundings: around, server: server, scheduler: scheduler, journal: newJournal(c),
		nodeCount: len(cluster.List[corev1.Node](c, "")), evictedFrom: map[cluster.ID]string{}, ending: map[string][]*corev1.Pod{},
		named: map[cluster.ID][]*Workload{}, sleepers: sleepers{awaiting: map[event]map[*Workload]bool{}},
	}
	c.Watch(func(old, current kube.Object) {
		if m.journal.depth == 0 {
			m.sleepers.notice(old, current)
		}
	})
	return m, err
}

// Autoscaler names what adds nodes to the cluster, or is "".
func (m *Manager) Autoscaler() string { return m.scheduler.Autoscaler() }

// Try runs an experiment and undoes what it did to the cluster. Experiments may nest.
func (m *Manager) Try(experiment func() error) error { return m.journal.try(experiment) }

// Add makes a workload active, in the place of an earlier one of the same name.
func (m *Manager) Add(w *Workload) {
	if w.ID.Name != "" && !w.Refused() {
		m.stop(slices.Clone(m.named[w.ID]))
	}
	m.added++
	w.number = m.added
	m.active, m.named[w.ID] = append(m.active, w), append(m.named[w.ID], w)
	m.sleepers.woken = append(m.sleepers.woken, w)
}

// Active returns the workloads whose controllers still act, in the order in which they were added.
func (m *Manager) Active() []*Workload { return slices.Clone(m.active) }

// Added counts the workloads so far, for ActiveSince.
func (m *Manager) Added() int { return m.added }

// ActiveSince leaves out the first workloads that were added.
func (m *Manager) ActiveSince(added int) []*Workload {
	return slices.Clone(m.active[m.position(added+1):])
}

// ActiveNamed leaves out the workloads of other names.
func (m *Manager) ActiveNamed(ids []cluster.ID) (workloads []*Workload) {
	for _, id := range ids {
		workloads = append(workloads, m.named[id]...)
	}
	slices.SortFunc(workloads, inOrderAdded)
	return slices.Compact(workloads)
}

func inOrderAdded(a, b *Workload) int { return cmp.Compare(a.number, b.number) }

func (m *Manager) position(number int) int {
	at, _ := slices.BinarySearchFunc(m.active, number, func(w *Workload, number int) int { return cmp.Compare(w.number, number) })
	return at
}

// Retire stops the controllers of workloads that an installer has waited for. The pods that end by themselves are gone by then.
func (m *Manager) Retire(workloads ...*Workload) {
	for _, w := range workloads {
		for _, r := range w.replicas {
			if w.Finishes() {
				w.deletePod(r.pod)
			}
		}
	}
	m.stop(workloads)
}

func (m *Manager) stop(workloads []*Workload) {
	for _, w := range workloads {
		at := m.position(w.number)
		w.retired, m.active = true, slices.Delete(m.active, at, at+1)
		m.named[w.ID] = slices.DeleteFunc(m.named[w.ID], func(other *Workload) bool { return other == w })
	}
}

// Resync ends a step. It has pods admitted anew, since a change to the cluster may change the answer, and settles them.
// It does so for the workloads that the changes may make act, and for those that are due to be checked before the next Resync.
func (m *Manager) Resync(due ...*Workload) error {
	for _, w := range due {
		m.sleepers.wake(w)
	}
	m.sleepers.recent = map[event]bool{}
	defer func() { m.sleepers.recent = nil }()
	settled, err := m.settle(func() []*Workload {
		woken := m.sleepers.takeWoken()
		slices.SortFunc(woken, inOrderAdded)
		for _, w := range woken {
			w.admitted, w.claims, w.reads = nil, admission.Response{}, nil
		}
		return woken
	}, inOrderAdded)
	for _, w := range settled {
		m.sleepers.lull(w)
	}
	return err
}

// Settle lets the controllers of some workloads act until nothing changes.
func (m *Manager) Settle(workloads ...*Workload) error {
	_, err := m.settle(func() (all []*Workload) {
		all, workloads = workloads, nil
		return all
	}, func(_, _ *Workload) int { return 0 })
	return err
}

// settle gives turns to the workloads that join, at the start and after each turn. Where real controllers would race for room,
// the pods with the fewest choices go first, so that a failure is one that no luck would avoid.
func (m *Manager) settle(joining func() []*Workload, amongEquals func(a, b *Workload) int) (workloads []*Workload, err error) {
	join := func() (bool, error) {
		joined := joining()
		for _, w := range joined {
			m.ActFor(w.Written)
			if err := w.prepare(); err != nil {
				return false, w.failed(err)
			}
		}
		if workloads = append(workloads, joined...); len(joined) > 0 {
			slices.SortStableFunc(workloads, func(a, b *Workload) int {
				byRank := cmp.Compare(a.schedulingRank(), b.schedulingRank())
				return cmp.Or(cmp.Compare(b.priority(), a.priority()), byRank, amongEquals(a, b))
			})
		}
		return len(joined) > 0, nil
	}
	if _, err := join(); err != nil {
		return nil, err
	}
	for revision := -1; revision != m.cluster.Revision(); {
		revision = m.cluster.Revision()
		for turn := 0; turn < len(workloads); turn++ {
			w := workloads[turn]
			m.ActFor(w.Written)
			if err := w.sync(); err != nil {
				return nil, w.failed(err)
			}
			if grown, err := join(); err != nil {
				return nil, err
			} else if grown {
				turn = slices.Index(workloads, w)
			}
		}
	}
	return workloads, nil
}
