package surroundings

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/scrub"
)

// SetScrubber has a scrubber shown each Secret and ConfigMap that is read by name from the cluster or its clones.
// The names of the objects that the cluster holds now, or fetches later, are public.
func (s *Surroundings) SetScrubber(c *cluster.Cluster, scrubber *scrub.Scrubber) {
	if scrubber == nil {
		return
	}
	s.Scrubber, s.learned = scrubber, &sync.Map{}
	scrubber.Public(c.Name)
	c.Observe(cluster.Observer{Loaded: s.publish, Read: s.learnData})
}

// Learn shows the scrubber the objects that a message may quote. It passes over nil.
func (s *Surroundings) Learn(objects ...kube.Object) {
	for _, object := range objects {
		if s.Scrubber == nil || object == nil {
			continue
		}
		// What cannot be converted has reached no policy either.
		if content, err := kube.ToUnstructured(object); err == nil {
			content.SetKind(kube.KindOf(object).Kind)
			s.Scrubber.LearnValue(content.Object)
		}
	}
}

func (s *Surroundings) learnData(kind schema.GroupKind, object kube.Object) {
	if kind.Group == "" && (kind.Kind == "Secret" || kind.Kind == "ConfigMap") {
		s.LearnHeld(object)
	}
}

// LearnHeld is Learn for an object that the cluster holds, and so never changes. It does the work once.
func (s *Surroundings) LearnHeld(object kube.Object) {
	if s.Scrubber == nil || object == nil {
		return
	}
	once, _ := s.learned.LoadOrStore(object, &sync.Once{})
	once.(*sync.Once).Do(func() { s.Learn(object) })
}

// publish leaves out the pods and events, which are many and named after their owners.
func (s *Surroundings) publish(object kube.Object) {
	switch object := object.(type) {
	case *corev1.Pod, *corev1.Event:
		return
	case *corev1.Node:
		for key, value := range object.Labels {
			s.Scrubber.Public(key, value)
		}
		for _, taint := range object.Spec.Taints {
			s.Scrubber.Public(taint.Key, taint.Value, string(taint.Effect))
		}
	}
	s.Scrubber.Public(object.GetName(), object.GetNamespace())
}
