package propose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/remedy"
)

// profileRemedies are those that the profiles of add-ons name. They see the workload as it is sent, and the pods that are installed.
func (in Input) profileRemedies() (remedies []remedy.Remedy) {
	if in.Installed == nil {
		return nil
	}
	view := profile.NewView(in.Installed, in.Surroundings.Pages)
	view.PodsOf = func(sent kube.Object) []*corev1.Pod {
		if stored := in.Installed.Get(kube.KindOf(sent), sent.GetNamespace(), sent.GetName()); stored != nil {
			return cluster.PodsOf(in.Installed, stored)
		}
		return nil
	}
	for _, summary := range in.Workloads {
		w := in.workload(summary.Object)
		if w == nil || in.IsManaged(w.Name) {
			continue
		}
		sent, err := cluster.Decode(in.Object(w.Name))
		if err != nil {
			continue // Admission has reported it.
		}
		sent.SetNamespace(w.Name.Namespace)
		for _, instance := range in.Profiles.Recognise(view, sent) {
			for _, change := range instance.Changes() {
				for _, proposed := range w.changeContainer(change) {
					proposed.HasOutcome = instance.Profile.Outcome != nil
					remedies = append(remedies, proposed)
				}
			}
		}
	}
	return remedies
}

func (w *workload) changeContainer(change profile.Change) []remedy.Remedy {
	index := slices.IndexFunc(w.Pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == change.Before.Name })
	// Decoding has filled in defaults, which are in both containers and so no part of the change.
	defaulted := *w.Workload
	defaulted.Pod = *w.Pod.DeepCopy()
	defaulted.Pod.Spec.Containers[index] = change.Before
	goals := defaulted.Changed(func(pod *corev1.PodTemplateSpec) { pod.Spec.Containers[index] = change.After })
	remedies := w.Propose(change.Summary, change.Cost, goals)
	for i := range remedies {
		for _, found := range w.Findings {
			if found.Object == w.Name && slices.Contains(change.Answers, found.Code) {
				remedies[i].Answers = append(remedies[i].Answers, found)
			}
		}
	}
	return remedies
}
