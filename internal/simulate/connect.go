package simulate

import (
	"cmp"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/rules/connect"
)

// CheckConnections runs the rules of the stage connect on each object that the install has left in the cluster.
func (s *Simulation) CheckConnections(predicted []Predicted) error {
	defer s.actFor("")
	input := s.input()
	install := s.installed(input, predicted)
	refused := map[finding.Object]bool{}
	for _, found := range s.result.Findings {
		refused[found.Object] = refused[found.Object] || found.IsError() && found.Stage == finding.Apply
	}
	pass := connect.Rules.Begin(s.ctx, s.cluster, s.surroundings, func() []rules.Sent { return input })
	pass.WithWiring(s.settledWiring(input, predicted))
	for i := range input {
		sent := &input[i]
		if install.Brought[sent.ID] != sent || refused[sent.Name()] {
			continue
		}
		object := s.cluster.Get(sent.ID.GroupKind, sent.ID.Namespace, sent.ID.Name)
		if object == nil && rules.MakesPods(sent.ID) {
			object = decoded(sent.Origin) // A hook has run before it was deleted.
		}
		if object == nil {
			continue
		}
		s.actFor(sent.Application)
		said, err := pass.Check(finding.Connect, &connect.Subject{ID: sent.ID, Object: object, Sent: sent, Install: install})
		if err != nil {
			return err
		}
		s.result.Findings = append(s.result.Findings, sent.Attribute(finding.Connect, "", said.Findings)...)
		s.result.Gaps = append(s.result.Gaps, said.Gaps...)
	}
	s.sites.Advise(s.result.Findings)
	return s.ctx.Err()
}

func (s *Simulation) rememberBefore() {
	s.before = map[cluster.ID]kube.Object{}
	s.cluster.Watch(func(old, current kube.Object) {
		id := cluster.IDOf(cmp.Or(current, old))
		if _, isKept := s.before[id]; !isKept {
			s.before[id] = old
		}
	})
}

// installed keeps the last that was sent of each name, since it is the one that stays.
func (s *Simulation) installed(input []rules.Sent, predicted []Predicted) *connect.Install {
	install := &connect.Install{Brought: map[cluster.ID]*rules.Sent{}, Before: s.before, Sequence: sequence{s}}
	byID := map[cluster.ID]*connect.Workload{}
	for i, sent := range slices.Backward(input) {
		if install.Brought[sent.ID] != nil {
			continue
		}
		install.Brought[sent.ID] = &input[i]
		if w := workloadOf(sent.Origin); w != nil {
			w.Sent, byID[sent.ID] = &input[i], w
			install.Made = append(install.Made, w)
		}
	}
	slices.Reverse(install.Made)
	for _, active := range s.manager.Active() {
		if w, pod := byID[active.ID], active.AdmittedPod(); w != nil && pod != nil {
			w.Pod = pod
		}
	}
	for _, p := range predicted {
		if w := workloadOf(s.originOf(p.Object, p.Summary.Namespace)); w != nil {
			w.Predicted = true
			install.Made = append(install.Made, w)
		}
	}
	return install
}

func workloadOf(origin rules.Origin) *connect.Workload {
	if !rules.MakesPods(origin.ID) {
		return nil
	}
	return connect.NewWorkload(origin.ID, decoded(origin))
}

// decoded returns nil for an object that cannot be decoded, which admission has reported.
func decoded(origin rules.Origin) kube.Object {
	object, _, err := kube.Decode(origin.Written.GVK, origin.Written.JSON)
	if err != nil {
		return nil
	}
	object.SetNamespace(origin.ID.Namespace)
	return object
}
