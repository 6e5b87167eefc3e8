package installers

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/finding"
)

func (b *batch) compare(ctx context.Context, commit int) error {
	lists := map[schema.GroupVersionKind][]unstructured.Unstructured{}
	for _, r := range b.runs {
		actual, failure := state{}, r.refusal
		for _, kind := range r.kinds() {
			var err error
			if _, listed := lists[kind]; !listed {
				lists[kind], err = b.list(ctx, kind)
			}
			for _, object := range lists[kind] {
				if err != nil || !r.owns(object.GetNamespace(), object.GetName()) {
					continue
				}
				err = actual.add(kind.Kind, &object)
				if err == nil && failure == "" && r.Commits[commit].Find(kind.Kind, object.GetName()).Unstructured != nil {
					failure, err = b.podsFail(ctx, object)
				}
			}
			if err != nil {
				return err
			}
		}
		r.judge(commit, failure, actual)
	}
	return nil
}

// podsFail says why a workload's next pod cannot run: the API server refuses it, or it needs a ConfigMap that is gone.
func (c *cluster) podsFail(ctx context.Context, workload unstructured.Unstructured) (why string, err error) {
	content, isWorkload, _ := unstructured.NestedMap(workload.Object, "spec", "template", "spec")
	if !isWorkload {
		return "", nil
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "next-"}}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &pod.Spec); err != nil {
		return "", err
	}
	core, namespace := c.plane.Client.CoreV1(), workload.GetNamespace()
	_, err = core.Pods(namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	podutil.VisitPodConfigmapNames(pod, func(name string) bool {
		if err == nil {
			_, err = core.ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
		}
		return true
	})
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsInvalid(err) {
		return fmt.Sprintf("the pods of %s %s: %v", workload.GetKind(), workload.GetName(), err), nil
	}
	return "", err
}

// judge compares the objects only where the installer succeeded, since `check` goes on past a refusal to find the next.
func (r *run) judge(commit int, failure string, actual state) {
	outcome := "commits that succeed"
	if r.refusal != "" {
		outcome = "commits that the installer fails"
	} else if failure != "" {
		outcome = "commits whose pods fail"
	}
	r.outcomes = append(r.outcomes, outcome)
	for _, p := range r.predictions {
		disagree := func(format string, args ...any) {
			r.disagreements = append(r.disagreements, fmt.Sprintf("  commit %d, %s: ", commit, p.from)+fmt.Sprintf(format, args...))
		}
		switch {
		case p.err != nil:
			disagree("check breaks: %v", p.err)
		case failure != "" && !p.fails():
			disagree("check finds no error, but: %s%s", failure, p.reasons())
		case failure == "" && (p.fails() || finding.HasBlocking(p.result.Gaps)):
			disagree("it works, but check says:%s", p.reasons())
		case r.refusal == "":
			if lines := actual.differences(p); len(lines) > 0 {
				disagree("%s", strings.Join(lines, "; "))
			}
		}
	}
}
