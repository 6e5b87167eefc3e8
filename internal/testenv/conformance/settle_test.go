package conformance_test

import (
	"context"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/testenv/conformance"
)

// settle returns the cluster's state once every workload has its pods or a reason, and nothing moves any more.
// It never looks at a prediction. If some scenarios stay unexplained it gives up on those, and says so in their runs.
func (b *batch) settle(ctx context.Context, objects func(*run) []*unstructured.Unstructured) (*state, error) {
	// A pod that failed is tried again at once. Before 1.33 it waited out a back-off of up to ten seconds.
	quiet := 3 * time.Second
	if !b.plane.AtLeast(33) {
		quiet = 11 * time.Second
	}
	nodes, err := b.plane.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var last map[string]string
	var changedAt, lookedAt time.Time
	// On a busy machine it looks less often, and leaves the time to the controllers.
	for nudged := false; ; time.Sleep(max(time.Second, 2*time.Since(lookedAt))) {
		lookedAt = time.Now()
		s, err := b.look(ctx, nodes.Items)
		if err != nil {
			return nil, err
		}
		if !maps.Equal(s.progress, last) || last == nil {
			last, changedAt, nudged = s.progress, time.Now(), false
		}
		unsettled, still := b.unsettled(s, objects), lookedAt.Sub(changedAt)
		switch {
		case len(unsettled) == 0 && !nudged:
			if err := b.retryRefused(ctx, s); err != nil {
				return nil, err
			}
			changedAt, lookedAt, nudged = time.Now(), time.Now(), true
		case len(unsettled) == 0 && still > quiet || still > time.Minute:
			for r, why := range unsettled {
				r.disagree("the real cluster did not settle: %s", why)
			}
			return s, nil
		}
	}
}

func (b *batch) unsettled(s *state, objects func(*run) []*unstructured.Unstructured) map[*run]string {
	unsettled := map[*run]string{}
	for _, r := range b.runs {
		if busy := s.busy[r.Name] + s.busy[r.Name+"-other"]; busy != "" {
			unsettled[r] = busy
		}
		for _, object := range objects(r) {
			if !conformance.IsWorkload(object.GetKind()) || r.refused[nameOf(object)] != "" {
				continue
			}
			if o := s.outcomeOf(object); !o.explained() {
				unsettled[r] = fmt.Sprintf("%s: %+v", nameOf(object), o)
			}
		}
	}
	return unsettled
}

// nudge is a patch that changes nothing of weight, and makes the object's controller look at it.
func nudge() []byte {
	return fmt.Appendf(nil, `{"metadata":{"annotations":{"nudged":"%d"}}}`, time.Now().UnixNano())
}

// retryRefused makes each controller that was refused something try again now, and not after a back-off that keeps growing.
func (b *batch) retryRefused(ctx context.Context, s *state) error {
	done := map[finding.Object]bool{}
	for _, events := range s.refusals {
		for _, event := range events {
			target := &unstructured.Unstructured{}
			target.SetGroupVersionKind(event.InvolvedObject.GroupVersionKind())
			target.SetNamespace(event.InvolvedObject.Namespace)
			target.SetName(event.InvolvedObject.Name)
			if name := nameOf(target); !done[name] && s.workloads[name] != nil && name.Kind != "Pod" && name.Kind != "Deployment" {
				done[name] = true
				if _, err := b.clientFor(target).Patch(ctx, name.Name, types.MergePatchType, nudge(), metav1.PatchOptions{}); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return nil
}
