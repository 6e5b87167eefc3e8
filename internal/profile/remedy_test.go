package profile

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

func auditContainer(limit string, flags ...string) corev1.Container {
	container := corev1.Container{Name: "manager", Image: "openpolicyagent/gatekeeper:v3.12.0"}
	container.Args = append([]string{"--operation=audit"}, flags...)
	if limit != "" {
		container.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(limit)}
	}
	return container
}

func TestTheRemedyOfAKilledAudit(t *testing.T) {
	for name, test := range map[string]struct {
		sent     corev1.Container
		killedAt []string
		// want has the request, the limit, and the flags after --operation.
		want string
	}{
		"killed":             {auditContainer("512Mi"), []string{"512Mi"}, "512Mi 2Gi [--audit-chunk-size=100]"},
		"the highest kill":   {auditContainer("512Mi"), []string{"1Gi", "512Mi"}, "512Mi 4Gi [--audit-chunk-size=100]"},
		"large chunks":       {auditContainer("1G", "--audit-chunk-size=500", "-v"), []string{"1G"}, "1G 4G [--audit-chunk-size=100 -v]"},
		"small chunks":       {auditContainer("1Gi", "--audit-chunk-size=50"), []string{"1Gi"}, "1Gi 4Gi [--audit-chunk-size=50]"},
		"never killed":       {auditContainer("512Mi"), nil, ""},
		"raised already":     {auditContainer("1Gi"), []string{"512Mi"}, ""},
		"no limit any more":  {auditContainer(""), []string{"512Mi"}, ""},
		"killed by its node": {auditContainer("512Mi"), []string{""}, ""},
	} {
		view := NewView(cluster.New("test"), nil)
		view.PodsOf = func(kube.Object) (pods []*corev1.Pod) {
			for _, limit := range test.killedAt {
				status := corev1.ContainerStatus{Name: "manager"}
				status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "OOMKilled"}
				pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{auditContainer(limit)}}}
				pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
				pods = append(pods, pod)
			}
			return pods
		}
		sent := &appsv1.Deployment{}
		sent.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
		sent.Spec.Template.Spec.Containers = []corev1.Container{test.sent}
		instance, got := BuiltIn().Recognise(view, sent)[0], ""
		for _, change := range instance.Changes() {
			resources := change.After.Resources
			got += fmt.Sprintf("%s %s %v", resources.Requests.Memory(), resources.Limits.Memory(), change.After.Args[1:])
		}
		if got != test.want || len(instance.Gaps) > 0 {
			t.Errorf("%s: got %q, want %q; the gaps are %v", name, got, test.want, instance.Gaps)
		}
	}
}
