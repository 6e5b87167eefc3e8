package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// releasedKinds are those that show a release to be installed, and that hold room or ports until it removes them.
var releasedKinds = []schema.GroupKind{
	cluster.KindFor[appsv1.Deployment](), cluster.KindFor[appsv1.DaemonSet](), cluster.KindFor[appsv1.StatefulSet](),
	cluster.KindFor[batchv1.Job](), cluster.KindFor[batchv1.CronJob](), cluster.KindFor[corev1.Service](),
}

// markedKinds are searched for an installer's marks, where no record lists its objects.
var markedKinds = append(slices.Clone(releasedKinds),
	cluster.KindFor[corev1.ConfigMap](), cluster.KindFor[corev1.ServiceAccount](), cluster.KindFor[corev1.PersistentVolumeClaim]())

func releasedObjects(c *cluster.Cluster, release install.Release) []kube.Object {
	var objects []kube.Object
	for _, kind := range releasedKinds {
		objects = append(objects, c.List(kind, release.Namespace)...)
	}
	return slices.DeleteFunc(objects, func(object kube.Object) bool { return install.ReleaseOwning(object) != release })
}

// prune deletes what has left an application's source, if the step does so at this point: before its objects, or after them.
func (s *Simulation) prune(step install.Step, first bool) error {
	var candidates []cluster.ID
	var deletes func(kube.Object) bool
	switch how := step.Prune; {
	case how != nil && how.First == first:
		for _, key := range how.Inventory {
			candidates = append(candidates, cluster.ID(key))
		}
		candidates, deletes = append(candidates, s.tracked(step, how.Tracking)...), how.Deletes
	case how == nil && step.Release != nil && step.Hook == "" && !first:
		candidates = s.released(step)
		deletes = func(live kube.Object) bool { return !install.KeptByHelm(live) }
	}
	if len(candidates) == 0 {
		return nil
	}
	inSource := s.sourceOf(step.Application)
	candidates = slices.DeleteFunc(slices.Clone(candidates), inSource)
	var queries []cluster.Query
	for _, id := range candidates {
		queries = append(queries, cluster.Query{Kind: id.GroupKind, Namespace: id.Namespace, Name: id.Name})
	}
	s.cluster.Prefetch(queries...)
	for _, id := range candidates {
		live := s.server.Existing(id.GroupKind, id.Namespace, id.Name)
		if live == nil || deletes != nil && !deletes(live) {
			continue
		}
		if admitted, err := s.admitPrune(live, step); err != nil {
			return fmt.Errorf("deleting %s: %w", id, err)
		} else if admitted {
			s.remove(id, step, finding.Pruned)
		}
	}
	return nil
}

// admitPrune asks the policies that judge deletions.
func (s *Simulation) admitPrune(live kube.Object, step install.Step) (admitted bool, err error) {
	response, err := s.server.AdmitDelete(s.ctx, live, userOf(step))
	admitted = !response.Refused()
	if step.Helm == 3 {
		response.Findings = finding.AsWarnings(response.Findings, "Helm 3 goes on without deleting it: ")
	}
	for i := range response.Findings {
		found := &response.Findings[i]
		found.Message, found.Application = "it has left the source and is to be deleted; "+found.Message, step.Application
		found.Advice = "Keep the object in the source, mark it to be kept, or do what the policy asks for."
	}
	s.reportOn(cluster.ObjectOf(live), response)
	return admitted, err
}

// sourceOf returns a test for the objects that an application still has, or may have in a part that was not rendered.
func (s *Simulation) sourceOf(application string) func(cluster.ID) bool {
	if s.sources[application] == nil {
		s.sources[application] = s.readSource(application)
	}
	return s.sources[application]
}

func (s *Simulation) readSource(application string) func(cluster.ID) bool {
	ids := map[cluster.ID]bool{}
	add := func(key install.Key) {
		// The scope of a kind may not be known, so both readings count.
		ids[cluster.ID(key)], ids[cluster.ID{GroupKind: key.GroupKind, Name: key.Name}] = true, true
	}
	for _, step := range s.stepsOf(application) {
		for _, written := range slices.Concat(step.Objects, step.Unserved) {
			// Helm does delete what has moved to a hook or to its crds folder.
			if step.Hook == "" && step.IfExists != install.Skip {
				add(install.KeyOf(written, cmp.Or(step.Namespace, metav1.NamespaceDefault)))
			}
		}
	}
	for _, part := range s.plan.Unseen {
		if part.Application != application || part.Through != (install.Key{}) {
			continue
		} else if part.Object == (install.Key{}) {
			return func(cluster.ID) bool { return true }
		}
		add(part.Object)
	}
	return func(id cluster.ID) bool { return ids[id] }
}

// released returns the objects of a release's current revision, in its order. With no record they are found by their marks.
func (s *Simulation) released(step install.Step) []cluster.ID {
	if record := s.recordOf(step.Application); record.current != nil {
		return record.order
	}
	release := *step.Release
	if s.cluster.Fetches() && len(releasedObjects(s.cluster, release)) == 0 {
		return nil // It is a first install.
	}
	return slices.DeleteFunc(s.marked(release.Namespace, helmMark, release.Name), func(id cluster.ID) bool {
		live := s.cluster.Get(id.GroupKind, id.Namespace, id.Name)
		return live == nil || install.ReleaseOwning(live) != release
	})
}

var helmMark = install.Tracking{Annotation: "meta.helm.sh/release-name"}

// tracked returns the objects with an application's mark, in the namespaces that it sends to.
func (s *Simulation) tracked(step install.Step, mark install.Tracking) (ids []cluster.ID) {
	if mark.Name == "" {
		return nil
	}
	namespaces := []string{cmp.Or(step.Namespace, metav1.NamespaceDefault)}
	for _, own := range s.stepsOf(step.Application) {
		for _, written := range own.Objects {
			namespaces = append(namespaces, cmp.Or(written.Namespace, own.Namespace, metav1.NamespaceDefault))
		}
	}
	slices.Sort(namespaces)
	if namespaces = slices.Compact(namespaces); !s.cluster.Fetches() {
		namespaces = namespaces[:1] // One search covers them all.
	}
	for _, namespace := range namespaces {
		ids = append(ids, s.marked(namespace, mark, mark.Name)...)
	}
	return slices.DeleteFunc(ids, func(id cluster.ID) bool {
		live := s.cluster.Get(id.GroupKind, id.Namespace, id.Name)
		return live == nil || markOn(live, mark) != mark.Name // Another application has taken it meanwhile.
	})
}

// markIndex names the objects of one namespace that have one kind of mark.
type markIndex struct {
	namespace, annotation, label string
}

// marked indexes a namespace when it is first asked about, or all of a cluster that is held whole.
// A kind that cannot be listed is no gap, since it may have none.
func (s *Simulation) marked(namespace string, mark install.Tracking, name string) []cluster.ID {
	if !s.cluster.Fetches() {
		namespace = metav1.NamespaceAll
	}
	key := markIndex{namespace, mark.Annotation, mark.Label}
	if s.marks[key] == nil {
		s.marks[key] = map[string][]cluster.ID{}
		kinds := markedKinds
		if !s.cluster.Fetches() {
			kinds = slices.DeleteFunc(s.cluster.Kinds(), func(kind schema.GroupKind) bool { return kind == podKind })
		}
		for _, object := range s.cluster.Readable(namespace, kinds...) {
			// Controllers copy the marks to what they make.
			isCopy := len(object.GetOwnerReferences()) > 0 || kube.KindOf(object).Kind == "Endpoints"
			if owner := markOn(object, mark); owner != "" && !isCopy {
				s.marks[key][owner] = append(s.marks[key][owner], cluster.IDOf(object))
			}
		}
	}
	return slices.Clone(s.marks[key][name])
}

func markOn(object kube.Object, mark install.Tracking) string {
	if mark.Annotation == "" {
		return object.GetLabels()[mark.Label]
	}
	name, _, _ := strings.Cut(object.GetAnnotations()[mark.Annotation], ":")
	return name
}

var deleteReasons = map[finding.RemovalCause]string{
	finding.Pruned: ", which the installer does since this one has left the source",
	finding.Forced: ", which the installer does in order to change this one",
}

// remove deletes an object for a step's installer, and notes the loss of what the cluster had before the install.
func (s *Simulation) remove(id cluster.ID, step install.Step, cause finding.RemovalCause) {
	object := s.server.Existing(id.GroupKind, id.Namespace, id.Name)
	if object == nil {
		return
	}
	if why := deleteReasons[cause]; why != "" && !s.tentative {
		verbs := []string{"delete"}
		if step.DryRun {
			verbs = []string{"get", "delete"} // Flux first reads its marks.
		}
		response := s.rightsOn(id, step.As, why, verbs...)
		if response.Refused() && step.Helm == 3 && cause == finding.Pruned {
			response.Findings = finding.AsWarnings(response.Findings, "Helm 3 leaves it behind without a word: ")
			s.reportOn(id.Object(), response)
			return
		}
		s.reportOn(id.Object(), response)
	}
	for _, content := range s.contentsOf(object) {
		s.noteRemoval(cluster.IDOf(content), finding.Removal{Application: step.Application, Cause: finding.Contained, With: id.Object()})
		s.uninstall(cluster.IDOf(content))
	}
	s.noteRemoval(id, finding.Removal{Application: step.Application, Cause: cause})
	s.uninstall(id)
}

// contentsOf returns what goes with a Namespace or a CRD, less what has an owner.
func (s *Simulation) contentsOf(object kube.Object) (contents []kube.Object) {
	switch object := object.(type) {
	case *corev1.Namespace:
		kinds := append(slices.Clone(markedKinds), podKind, cluster.KindFor[corev1.Secret]())
		if !s.cluster.Fetches() {
			kinds = s.cluster.Kinds()
		}
		contents = s.cluster.Readable(object.Name, kinds...)
	case *apiextensionsv1.CustomResourceDefinition:
		contents = s.cluster.List(schema.GroupKind{Group: object.Spec.Group, Kind: object.Spec.Names.Kind}, "")
	}
	return slices.DeleteFunc(contents, func(content kube.Object) bool {
		if len(content.GetOwnerReferences()) == 0 {
			return false
		}
		s.uninstall(cluster.IDOf(content))
		return true
	})
}

// removal is the first deletion of an object that the cluster had.
type removal struct {
	finding.Removal
	id cluster.ID
}

func (s *Simulation) noteRemoval(id cluster.ID, noted finding.Removal) {
	if before, isChanged := s.before[id]; noted.Cause != "" && !s.tentative && (!isChanged || before != nil) {
		noted.Object = id.Object()
		s.removals = append(s.removals, removal{noted, id})
	}
}

// uninstall deletes an object, and its pods and ReplicaSets as the garbage collector would.
func (s *Simulation) uninstall(id cluster.ID) {
	object := s.server.Existing(id.GroupKind, id.Namespace, id.Name)
	if object == nil {
		return
	}
	for _, pod := range workload.UnfinishedPodsOf(s.cluster, object) {
		s.cluster.Delete(podKind, pod.Namespace, pod.Name)
	}
	if _, isDeployment := object.(*appsv1.Deployment); isDeployment {
		for _, set := range s.cluster.Readable(id.Namespace, cluster.KindFor[appsv1.ReplicaSet]()) {
			if metav1.IsControlledBy(set, object) {
				s.cluster.Delete(kube.KindOf(set), id.Namespace, set.GetName())
			}
		}
	}
	s.cluster.Delete(id.GroupKind, id.Namespace, id.Name)
}
