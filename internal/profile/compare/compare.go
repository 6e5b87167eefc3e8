package compare

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

// Outcome is how a workload compares.
type Outcome string

// The outcomes.
const (
	Same      Outcome = "same"
	Different Outcome = "differs"
	// Missing is a predicted workload that should be there for good, and is not.
	Missing Outcome = "not made"
	// Unseen is a predicted workload that is not there, but may have ended or be made later.
	Unseen Outcome = "not seen"
	// Unpredicted is a workload that one of the profile's resources owns.
	Unpredicted Outcome = "not predicted"
)

// Result is one workload, held against its prediction.
type Result struct {
	Workload    finding.Object
	Outcome     Outcome
	Differences []Difference
}

// Agrees reports whether nothing shows the profile to be wrong.
func (r Result) Agrees() bool { return r.Outcome == Same || r.Outcome == Unseen }

// Report is the comparison of one profile with one cluster.
type Report struct {
	// Operators are the workloads that the profile detects.
	Operators []finding.Object
	Results   []Result
	// Gaps say what the profile could not work out.
	Gaps []finding.Gap
}

// Cluster compares the workloads of a namespace, or of all for "".
func Cluster(c *cluster.Cluster, profiles *profile.Set, operator *profile.Operator, namespace string) (report Report, err error) {
	var predictions []*profile.Prediction
	for _, instance := range profiles.Installed(profile.NewView(c, nil), operator) {
		predictions = append(predictions, instance.Predict()...)
		report.Operators, report.Gaps = append(report.Operators, instance.Object), append(report.Gaps, instance.Gaps...)
	}
	predictions = slices.DeleteFunc(predictions, func(p *profile.Prediction) bool {
		return namespace != "" && p.Object.Namespace != namespace || len(p.Unreadable) > 0
	})
	s := &search{cluster: c, left: map[string][]kube.Object{}, named: map[finding.Object]bool{}}
	for _, p := range predictions {
		if s.named[nameOf(p)] = true; s.left[p.Object.Namespace] == nil {
			s.left[p.Object.Namespace] = Workloads(c, p.Object.Namespace)
		}
	}
	owners := map[finding.Object]bool{}
	for _, p := range predictions {
		results, err := s.compare(p)
		if err != nil {
			return report, err
		}
		report.Results, owners[p.Owner] = append(report.Results, results...), true
	}
	for _, workload := range Workloads(c, namespace) {
		if job, isJob := workload.(*batchv1.Job); isJob && job.Status.CompletionTime != nil {
			continue // A profile predicts only what is still to run.
		}
		isOwned := slices.ContainsFunc(Owners(c, workload), func(owner finding.Object) bool { return owners[owner] })
		if isOwned && slices.Contains(s.left[workload.GetNamespace()], workload) {
			report.Results = append(report.Results, Result{Workload: cluster.ObjectOf(workload), Outcome: Unpredicted})
		}
	}
	return report, nil
}

func nameOf(p *profile.Prediction) finding.Object {
	return finding.Object{Kind: p.Object.GVK.Kind, Namespace: p.Object.Namespace, Name: p.Object.Name}
}

// search pairs predictions with workloads.
type search struct {
	cluster *cluster.Cluster
	// left has each namespace's workloads that no prediction has taken.
	left  map[string][]kube.Object
	named map[finding.Object]bool
}

// take returns the workload of a prediction's name, or else those whose names were generated from it.
func (s *search) take(p *profile.Prediction) (taken []kube.Object) {
	want, left := nameOf(p), s.left[p.Object.Namespace]
	exists := slices.ContainsFunc(left, func(workload kube.Object) bool { return cluster.ObjectOf(workload) == want })
	s.left[want.Namespace] = slices.DeleteFunc(left, func(workload kube.Object) bool {
		name := cluster.ObjectOf(workload)
		matches := name == want
		if !exists && name.Kind == want.Kind && !s.named[name] && strings.HasPrefix(name.Name, want.Name+"-") {
			owners := Owners(s.cluster, workload)
			matches = len(owners) == 0 || slices.Contains(owners, p.Owner)
		}
		if matches {
			taken = append(taken, workload)
		}
		return matches
	})
	return taken
}

func (s *search) compare(p *profile.Prediction) (results []Result, err error) {
	predicted, err := cluster.Decode(p.Object)
	if err != nil || kube.TemplateOf(predicted) == nil || p.Pin != "" && len(p.Nodes) == 0 {
		return nil, err
	}
	for _, workload := range s.take(p) {
		want, made := ShapeOf(predicted, p.ClaimNamed), ShapeIn(s.cluster, workload)
		s.undoDefaultClass(want, made)
		result := Result{Workload: cluster.ObjectOf(workload), Outcome: Same}
		if node := unpin(p.Pin, &made.Template.Spec); node != "" && !slices.Contains(p.Nodes, node) {
			result.Differences = []Difference{{Field: "node", Made: node}}
		}
		if result.Differences = append(result.Differences, differences(want, made)...); len(result.Differences) > 0 {
			result.Outcome = Different
		}
		results = append(results, result)
	}
	switch kind := p.Object.GVK.Kind; {
	case results != nil:
		return results, nil
	case kind == "Job" || kind == "Pod" || p.Doubt != "":
		return []Result{{Workload: nameOf(p), Outcome: Unseen}}, nil
	}
	return []Result{{Workload: nameOf(p), Outcome: Missing}}, nil
}

// unpin removes what ties a pod to its node, and returns the node.
func unpin(pin profile.Pin, pod *corev1.PodSpec) (node string) {
	switch pin {
	case profile.ByHostname:
		node = pod.NodeSelector[corev1.LabelHostname]
		delete(pod.NodeSelector, corev1.LabelHostname)
	case profile.ByNodeName:
		node, pod.NodeName = pod.NodeName, ""
	}
	return node
}

// undoDefaultClass takes the default class from a stored claim that was predicted to name none.
func (s *search) undoDefaultClass(predicted, made Shape) {
	for i, claim := range made.Claims {
		namesNone := func(other Claim) bool { return other.Name == claim.Name && other.Spec.StorageClassName == nil }
		if slices.ContainsFunc(predicted.Claims, namesNone) && IsDefaultClass(s.cluster, claim.Spec.StorageClassName) {
			made.Claims[i].Spec.StorageClassName = nil
		}
	}
}

// IsDefaultClass reports whether the API server gives a claim this class when the claim names none.
func IsDefaultClass(c *cluster.Cluster, name *string) bool {
	if name == nil {
		return false
	}
	class := cluster.Get[storagev1.StorageClass](c, "", *name)
	return class != nil && volumeutil.IsDefaultAnnotation(class.ObjectMeta)
}
