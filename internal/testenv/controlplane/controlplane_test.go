package controlplane

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

var shared = Shared{Options: Options{Audit: true}}

func TestMain(m *testing.M) {
	defer shared.Stop()
	m.Run()
}

func TestDeploymentBecomesAvailableAndIsRemoved(t *testing.T) {
	plane := shared.Get(t)
	t.Run("run", func(t *testing.T) {
		namespace := plane.Namespace(t)
		plane.AddNode(t, "worker", nil)
		plane.RunKubelet(t, nil)
		plane.Apply(t, namespace, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
`)
		Eventually(t, func(ctx context.Context) error {
			web, err := plane.Client.AppsV1().Deployments(namespace).Get(ctx, "web", metav1.GetOptions{})
			if err == nil && web.Status.AvailableReplicas != 2 {
				return fmt.Errorf("%d pods are available", web.Status.AvailableReplicas)
			}
			return err
		})
	})
	pods, err := plane.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: "app=web"})
	if err != nil || len(pods.Items) != 0 {
		t.Errorf("pods outlived their test: %v, %v", pods, err)
	}
}

func TestUserHasNoRightsAndIsAudited(t *testing.T) {
	plane := shared.Get(t)
	client := kubernetes.NewForConfigOrDie(RESTConfig(t, plane.User(t, "visitor")))
	if _, err := client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("listing nodes: %v", err)
	}
	if requests := plane.Requests(t); len(requests) != 1 || requests[0].User.Username != "visitor" {
		t.Errorf("the audit log holds %+v", requests)
	}
}

func TestGatekeeperRefuses(t *testing.T) {
	plane := shared.Get(t)
	plane.StartGatekeeper(t)
	namespace := plane.Namespace(t)
	plane.Apply(t, "", `
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: refuseall}
spec:
  crd: {spec: {names: {kind: RefuseAll}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package refuseall
      violation[{"msg": "closed today"}] { true }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: RefuseAll
metadata: {name: secrets}
spec: {match: {kinds: [{apiGroups: [""], kinds: [Secret]}]}}
`)
	Eventually(t, func(context.Context) error {
		err := plane.TryApply(t, namespace, "{apiVersion: v1, kind: Secret, metadata: {name: a}}")
		if err == nil || !strings.Contains(err.Error(), "closed today") {
			return errors.Join(errors.New("not refused by the constraint"), err)
		}
		return nil
	})
}

func TestMissingProgramSaysHowToBuildIt(t *testing.T) {
	t.Setenv(BinEnv, t.TempDir())
	if _, err := Tool("kube-apiserver"); err == nil || !strings.Contains(err.Error(), "make tools") {
		t.Errorf("got %v", err)
	}
}
