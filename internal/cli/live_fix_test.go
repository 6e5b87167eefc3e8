package cli_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// pods asks the real cluster, and not willrun, what becomes of pods.
//
//	pods run NAMESPACE SELECTOR         wait until such a pod runs
//	pods refused NAMESPACE FILE TEXT    wait until a pod of the Deployment in the file is refused with that text
func (l liveScript) pods(t testing.TB, ts *testscript.TestScript, args []string) {
	pods := l.plane.Client.CoreV1().Pods(args[1])
	controlplane.Eventually(t, func(ctx context.Context) error {
		if args[0] == "run" {
			found, err := pods.List(ctx, metav1.ListOptions{LabelSelector: args[2], FieldSelector: "status.phase=Running"})
			if err == nil && len(found.Items) == 0 {
				return errors.New("no such pod runs")
			}
			return err
		}
		var deployment struct{ Spec struct{ Template corev1.Pod } }
		ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(args[2])), &deployment))
		deployment.Spec.Template.Name = "probe"
		_, err := pods.Create(ctx, &deployment.Spec.Template, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if answer := fmt.Sprint(err); !strings.Contains(answer, args[3]) {
			return errors.New("the answer is: " + answer)
		}
		return nil
	})
}
