package cli_test

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader"
	"helm.sh/helm/v4/pkg/engine"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// checkChart installs willrun's own chart under restricted, has the real Job controller create its pod, and runs that
// pod's command with the rights of its service account.
func checkChart(t *testing.T, plane *controlplane.ControlPlane) {
	const namespace = "own-chart"
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	chart, err := loader.Load("../../charts/willrun")
	must(err)
	values, err := chartutil.ToRenderValues(chart, map[string]any{"suspend": true, "args": []any{"--pod-security", "restricted"}},
		chartcommon.ReleaseOptions{Name: "willrun", Namespace: namespace}, nil)
	must(err)
	files, err := engine.Render(chart, values)
	must(err)
	plane.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+", "+
		"labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	plane.Apply(t, "", files["willrun/templates/rbac.yaml"]+"\n---\n"+files["willrun/templates/cronjob.yaml"])

	scheduled, err := plane.Client.BatchV1().CronJobs(namespace).Get(t.Context(), "willrun", metav1.GetOptions{})
	must(err)
	_, err = plane.Client.BatchV1().Jobs(namespace).Create(t.Context(),
		&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "now"}, Spec: scheduled.Spec.JobTemplate.Spec}, metav1.CreateOptions{})
	must(err)
	t.Cleanup(func() {
		must(plane.Client.BatchV1().Jobs(namespace).Delete(context.Background(), "now",
			metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
	})
	var pod corev1.Pod
	controlplane.Eventually(t, func(ctx context.Context) error {
		pods, err := plane.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil || len(pods.Items) == 0 {
			return errors.Join(errors.New("no pod was admitted"), err)
		}
		pod = pods.Items[0]
		return nil
	})
	container := pod.Spec.Containers[0]
	if limit := container.Resources.Limits.Memory().String(); limit != "150Mi" {
		t.Errorf("the memory limit is %s", limit)
	}

	role, err := plane.Client.RbacV1().ClusterRoles().Get(t.Context(), namespace+":willrun", metav1.GetOptions{})
	must(err)
	for _, rule := range role.Rules {
		readsTooMuch := slices.Contains(rule.APIGroups, "") &&
			slices.ContainsFunc(rule.Resources, func(r string) bool { return r == "secrets" || strings.ContainsAny(r, "*/") })
		if !slices.Equal(rule.Verbs, []string{"get", "list"}) || readsTooMuch || slices.Contains(rule.APIGroups, "*") {
			t.Errorf("the role has %s", rule.String())
		}
	}
	command := exec.CommandContext(t.Context(), "willrun", append(container.Args, "-n", namespace)...)
	command.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" +
		plane.User(t, "system:serviceaccount:"+namespace+":"+pod.Spec.ServiceAccountName)}
	if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), " 1 object\n") ||
		!strings.HasSuffix(string(out), "\nno violation\n") {
		t.Errorf("the pod's own audit of itself: %v\n%s", err, out)
	}
}
