package simulate

import (
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile/wiring"
	"github.com/willrun/willrun/internal/rules"
)

// pendingWiring returns the graph for the install that is under way. It is made anew after a CRD, which may give a kind its scope.
func (s *Simulation) pendingWiring() func() *wiring.Graph {
	var graph *wiring.Graph
	s.cluster.Watch(func(_, current kube.Object) {
		if current != nil && kube.KindOf(current) == definitionKind {
			graph = nil
		}
	})
	return func() *wiring.Graph {
		if graph == nil {
			input := rules.Input(s.input).ForWiring()
			input.Pending, input.Unrendered = true, s.unrendered
			graph = wiring.New(s.ctx, s.cluster, s.profiles, input)
		}
		return graph
	}
}

// settledWiring returns the graph for the cluster as the install has left it.
func (s *Simulation) settledWiring(sent []rules.Sent, predicted []Predicted) func() *wiring.Graph {
	input := rules.Input(func() []rules.Sent { return sent }).ForWiring()
	input.Unrendered = s.unrendered
	for _, p := range predicted {
		input.Predicted = append(input.Predicted, wiring.Origin{Written: p.Object, ID: s.originOf(p.Object, p.Summary.Namespace).ID})
	}
	graph := wiring.New(s.ctx, s.cluster, s.profiles, input)
	return func() *wiring.Graph { return graph }
}

// unrendered is for what is needed only in the end, and so may come from any application.
func (s *Simulation) unrendered(id cluster.ID) string {
	return s.plan.MayEverBring(id.GroupKind, id.Namespace, id.Name)
}
