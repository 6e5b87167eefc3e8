package diagnose

import (
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Workload is an object that makes pods and that no other such object controls, or a bare Pod.
type Workload struct {
	kube.Object
	// Named is false for one that was only found in a namespace.
	Named bool
	// Members are itself and what it controls, down to the pods.
	Members []kube.Object
	// run is the Job of a CronJob that is examined: its latest, unless another was asked about.
	run *batchv1.Job
}

// Name returns the workload's name in a report.
func (w Workload) Name() finding.Object { return cluster.ObjectOf(w.Object) }

// Selection is what some subjects come to in a cluster.
type Selection struct {
	Workloads []Workload
	// Objects were named, and make no pods themselves.
	Objects []kube.Object
	// Absent are the subjects that do not exist.
	Absent []*AbsentError
	// Releases are the Helm releases that were named.
	Releases []*helmstore.Release
	// Namespaces are those that were asked about as a whole, "" for all. Their claims and releases are examined too.
	Namespaces []string
	Gaps       []finding.Gap
	Notes      []string
	// Unlisted has the gap of each kind of workload that could not be listed in a namespace that was asked about.
	Unlisted map[schema.GroupKind]finding.Gap

	claims  []*corev1.PersistentVolumeClaim
	apis    []kube.API
	cluster *cluster.Cluster
	found   map[string][]Workload
	added   map[kube.Object]bool
	// owners has the named custom resource of each workload that one owns.
	owners map[finding.Object]finding.Object
}

// Select walks from each subject to its workloads. A pod, a ReplicaSet or a Job stands for what controls it.
func Select(c *cluster.Cluster, subjects []Subject) (*Selection, error) {
	s := &Selection{
		Unlisted: map[schema.GroupKind]finding.Gap{}, cluster: c, found: map[string][]Workload{}, added: map[kube.Object]bool{},
	}
	for _, subject := range subjects {
		c.FallBackTo(subject.Namespace)
		var err error
		if subject.Kind == "" {
			s.addNamespace(subject)
		} else if subject.Namespace == "" {
			err = s.addFromAnyNamespace(subject)
		} else {
			err = s.addNamed(subject)
		}
		if err != nil {
			return nil, err
		}
	}
	s.addOwned(s.Objects)
	return s, c.Err()
}

func (s *Selection) add(workload Workload, named bool) {
	workload.Named = named
	if !s.added[workload.Object] {
		s.added[workload.Object] = true
		s.Workloads = append(s.Workloads, workload)
	}
}

func (s *Selection) addNamespace(subject Subject) {
	workloads, namespace := s.workloadsIn(subject.Namespace), subject.Namespace
	s.Namespaces = append(s.Namespaces, namespace)
	for _, workload := range workloads {
		if workload.GetDeletionTimestamp() == nil && !isRetired(workload) {
			s.add(workload, false)
		}
	}
	unread := s.noteUnread(namespace)
	if len(workloads) > 0 || unread {
		return
	}
	kind := cluster.KindFor[corev1.Namespace]()
	if namespace != "" && s.cluster.Get(kind, "", namespace) == nil && (!s.cluster.Fetches() || s.cluster.Unlisted(kind, "") == "") {
		s.Absent = append(s.Absent, &AbsentError{Subject: subject})
	} else if namespace != "" {
		s.Notes = append(s.Notes, fmt.Sprintf("Namespace %s holds no workload; -A looks in all namespaces.", namespace))
	} else {
		s.Notes = append(s.Notes, "The cluster holds no workload.")
	}
}

// isRetired reports whether it is an old ReplicaSet, which an operator's own Deployment-like kind keeps as a Deployment does.
func isRetired(workload Workload) bool {
	isEmpty := workload.Name().Kind == "ReplicaSet" && len(workload.Members) == 1 && countsOf(workload.Object).desired == 0
	return isEmpty && metav1.GetControllerOf(workload) != nil
}

// noteUnread makes a gap of the workloads that the user may not list. A dump just holds what it holds.
func (s *Selection) noteUnread(namespace string) (unread bool) {
	if !s.cluster.Fetches() {
		return false
	}
	var kinds []schema.GroupKind
	var names, reasons []string
	for _, kind := range workloadKinds {
		if why := s.cluster.Unlisted(kind, namespace); why != "" {
			kinds, names, reasons = append(kinds, kind), append(names, kind.Kind), append(reasons, why)
		}
	}
	if len(kinds) == 0 {
		return false
	}
	gap := finding.Gap{
		Code: finding.NotRead, Subject: finding.ResourcesNamed(names...),
		What: "whether every " + strings.Join(names, ", ") + " runs", Why: slices.Min(reasons), Blocking: true,
	}
	s.Gaps = append(s.Gaps, gap)
	for _, kind := range kinds {
		s.Unlisted[kind] = gap
	}
	return true
}

func (s *Selection) addFromAnyNamespace(subject Subject) error {
	var namespaces []string
	for _, namespace := range s.namespacesInUse() {
		scratch := &Selection{cluster: s.cluster, apis: s.servedKinds(), found: s.found, added: map[kube.Object]bool{}}
		if err := scratch.addNamed(Subject{subject.Kind, namespace, subject.Name}); err != nil {
			return err
		} else if len(scratch.Absent) == 0 {
			namespaces = append(namespaces, namespace)
		}
	}
	if len(namespaces) == 0 {
		s.Absent = append(s.Absent, &AbsentError{Subject: subject})
	}
	for _, subject.Namespace = range namespaces {
		if err := s.addNamed(subject); err != nil {
			return err
		}
	}
	return nil
}

func (s *Selection) namespacesInUse() []string {
	var names []string
	for _, workload := range s.workloadsIn("") {
		names = append(names, workload.GetNamespace())
	}
	for _, namespace := range cluster.List[corev1.Namespace](s.cluster, "") {
		names = append(names, namespace.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Selection) addNamed(subject Subject) error {
	if subject.Kind == Release {
		return s.addRelease(subject)
	}
	exists, unreadable := s.addObjects(subject)
	if claim := s.claimNamed(subject); claim != nil {
		s.claims, exists = append(s.claims, claim), true
	}
	for _, workload := range s.workloadsIn(subject.Namespace) {
		for _, member := range workload.Members {
			if !subject.means(member) {
				continue
			}
			if run := workload.runOf(member); run != nil {
				workload.run = run
			}
			s.add(workload, true)
			exists = true
			break
		}
	}
	if exists {
		return nil
	} else if unreadable != nil {
		return unreadable
	}
	absent := &AbsentError{Subject: subject}
	for _, kind := range append(slices.Clone(workloadKinds), claimKind) {
		if kind.Kind != subject.Kind || !s.cluster.Fetches() {
			continue
		} else if why := s.cluster.Unlisted(kind, subject.Namespace); why != "" {
			return fmt.Errorf("cannot read %s: %s", subject, why)
		}
	}
	isServed := slices.ContainsFunc(s.servedKinds(), func(api kube.API) bool { return spells(subject.Kind, api.Kind) })
	if _, builtIn := shortNames[subject.Kind]; !builtIn && !isServed {
		absent.Hint = "no workload names an owner of that kind and name"
	}
	s.Absent = append(s.Absent, absent)
	return nil
}

func (s *Selection) claimNamed(subject Subject) *corev1.PersistentVolumeClaim {
	if subject.Kind != claimKind.Kind {
		return nil
	}
	return cluster.Get[corev1.PersistentVolumeClaim](s.cluster, subject.Namespace, subject.Name)
}

// means reports whether the subject is the object, an owner of it, or a claim that it mounts.
func (s Subject) means(object kube.Object) bool {
	if pod, isPod := object.(*corev1.Pod); isPod && s.Kind == claimKind.Kind {
		return slices.Contains(claimNames(pod), s.Name)
	}
	return kube.KindOf(object).Kind == s.Kind && object.GetName() == s.Name ||
		slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return owner.Name == s.Name && (owner.Kind == s.Kind || spells(s.Kind, owner.Kind))
		})
}

// runOf returns the Job of a CronJob that a member is, or belongs to.
func (w Workload) runOf(member kube.Object) *batchv1.Job {
	for _, other := range w.Members {
		job, isJob := other.(*batchv1.Job)
		if isJob && other != w.Object && (other == member || (Subject{Kind: jobKind.Kind, Name: job.Name}).means(member)) {
			return job
		}
	}
	return nil
}

// workloadsIn walks a namespace's owners down to their pods. An object whose owner is not held stands for itself.
func (s *Selection) workloadsIn(namespace string) []Workload {
	if workloads, walked := s.found[namespace]; walked {
		return workloads
	}
	var queries []cluster.Query
	for _, kind := range workloadKinds {
		queries = append(queries, cluster.Query{Kind: kind, Namespace: namespace})
	}
	s.cluster.Prefetch(queries...)
	var workloads []Workload
	roots := map[finding.Object]int{}
	for _, kind := range workloadKinds {
		if kind == podKind {
			// The simulator knows the pods that name no owner that is held, and belong to one all the same.
			claimUnowned(s.cluster, workloads, roots)
		}
		for _, object := range s.cluster.List(kind, namespace) {
			root, owned := roots[cluster.ObjectOf(object)]
			if owner := metav1.GetControllerOf(object); owner != nil && !owned && isBuiltIn(owner) {
				root, owned = roots[finding.Object{Kind: owner.Kind, Namespace: object.GetNamespace(), Name: owner.Name}]
			}
			if !owned {
				root = len(workloads)
				workloads = append(workloads, Workload{Object: object})
			}
			workload := &workloads[root]
			roots[cluster.ObjectOf(object)] = root
			workload.Members = append(workload.Members, object)
			job, isJob := object.(*batchv1.Job)
			if isJob && owned && (workload.run == nil || !job.CreationTimestamp.Before(&workload.run.CreationTimestamp)) {
				workload.run = job
			}
		}
	}
	s.found[namespace] = workloads
	return workloads
}

func isBuiltIn(owner *metav1.OwnerReference) bool {
	group, _, versioned := strings.Cut(owner.APIVersion, "/")
	return !versioned || kube.IsBuiltInGroup(group)
}

func claimUnowned(c *cluster.Cluster, workloads []Workload, roots map[finding.Object]int) {
	if c.Fetches() {
		return // A running cluster's controllers have adopted their pods.
	}
	for i, workload := range workloads {
		for _, pod := range cluster.PodsOf(c, workload.Object) {
			roots[cluster.ObjectOf(pod)] = i
		}
	}
}
