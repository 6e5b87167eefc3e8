package cluster

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/scrub"
)

// scrubbing is shared by the clones of a cluster.
type scrubbing struct {
	scrubber *scrub.Scrubber
	// learned holds the held objects that the scrubber has been shown.
	learned *sync.Map
}

// SetScrubber has the cluster show a scrubber each Secret and ConfigMap that is read by name. The names of the objects that
// it holds now, or fetches later, are public.
func (c *Cluster) SetScrubber(scrubber *scrub.Scrubber) {
	c.scrubbing = scrubbing{scrubber: scrubber, learned: &sync.Map{}}
	scrubber.Public(c.Name)
	for _, namespaces := range c.objects {
		for _, objects := range namespaces {
			for _, object := range objects {
				c.publish(object)
			}
		}
	}
}

// Scrubber returns the run's, or nil.
func (c *Cluster) Scrubber() *scrub.Scrubber { return c.scrubber }

// Learn shows the scrubber the objects that a message may quote. It passes over nil.
func (c *Cluster) Learn(objects ...kube.Object) {
	for _, object := range objects {
		if c.scrubber == nil || object == nil {
			continue
		}
		// What cannot be converted has reached no policy either.
		if content, err := kube.ToUnstructured(object); err == nil {
			content.SetKind(kube.KindOf(object).Kind)
			c.scrubber.LearnValue(content.Object)
		}
	}
}

func (c *Cluster) learnData(kind schema.GroupKind, object kube.Object) {
	if kind.Group == "" && (kind.Kind == "Secret" || kind.Kind == "ConfigMap") {
		c.LearnHeld(object)
	}
}

// LearnHeld is Learn for an object that the cluster holds, and so never changes. It does the work once.
func (c *Cluster) LearnHeld(object kube.Object) {
	if c.scrubber == nil || object == nil {
		return
	}
	once, _ := c.learned.LoadOrStore(object, &sync.Once{})
	once.(*sync.Once).Do(func() { c.Learn(object) })
}

// publish leaves out the pods and events, which are many and named after their owners.
func (c *Cluster) publish(object kube.Object) {
	if c.scrubber == nil {
		return
	}
	switch object := object.(type) {
	case *corev1.Pod, *corev1.Event:
		return
	case *corev1.Node:
		for key, value := range object.Labels {
			c.scrubber.Public(key, value)
		}
		for _, taint := range object.Spec.Taints {
			c.scrubber.Public(taint.Key, taint.Value, string(taint.Effect))
		}
	}
	c.scrubber.Public(object.GetName(), object.GetNamespace())
}
