package workload

import (
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// journal lets an experiment change the cluster and leave no trace.
type journal struct {
	cluster   *cluster.Cluster
	recording bool
	changes   []change
	// depth counts the experiments that are under way, or being undone.
	depth int
}

type change struct{ old, current kube.Object }

func newJournal(c *cluster.Cluster) *journal {
	j := &journal{cluster: c}
	c.Watch(func(old, current kube.Object) {
		if j.recording {
			j.changes = append(j.changes, change{old, current})
		}
	})
	return j
}

// try runs an experiment and undoes its changes. Experiments may nest.
func (j *journal) try(experiment func() error) error {
	start, nested := len(j.changes), j.recording
	j.recording = true
	j.depth++
	defer func() { j.depth-- }()
	err := experiment()
	j.recording = false
	for _, undone := range slices.Backward(j.changes[start:]) {
		if undone.old != nil {
			j.cluster.Put(undone.old)
		} else {
			j.cluster.Delete(kube.KindOf(undone.current), undone.current.GetNamespace(), undone.current.GetName())
		}
	}
	j.changes, j.recording = j.changes[:start], nested
	return err
}
