package controlplane

import (
	"context"
	"encoding/base64"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
)

const gatekeeperNamespace = "gatekeeper-system"

// gatekeeperPod owns Gatekeeper's status objects, which the garbage collector would otherwise take.
// No scheduler has that name, so it takes no node's room.
const gatekeeperPod = `
apiVersion: v1
kind: Pod
metadata: {name: gatekeeper}
spec:
  serviceAccountName: gatekeeper-admin
  schedulerName: nobody
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
  - name: manager
    image: gatekeeper
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`

// StartGatekeeper runs Gatekeeper until the test ends. Its CRDs and namespace stay.
// Gatekeeper learns of a policy a moment after it is applied, so wait for its effect with Eventually.
func (c *ControlPlane) StartGatekeeper(t testing.TB) {
	t.Helper()
	stop, err := c.startGatekeeper()
	must(t, err)
	t.Cleanup(func() { must(t, stop()) })
}

// startGatekeeper installs Gatekeeper's release manifest, and runs the program in place of its Deployments.
func (c *ControlPlane) startGatekeeper() (stop func() error, err error) {
	objects, err := gatekeeperManifest()
	if err != nil {
		return nil, err
	}
	var webhooks []*unstructured.Unstructured
	var removals []func(context.Context) error
	for _, object := range objects {
		if strings.HasSuffix(object.GetKind(), "WebhookConfiguration") {
			webhooks = append(webhooks, object)
		} else if slices.Contains([]string{"Namespace", "CustomResourceDefinition", "ServiceAccount", "Pod"}, object.GetKind()) {
			// The API server may refuse the pod until it has seen the account.
			err := poll(func(context.Context) error {
				remove, err := c.apply(gatekeeperNamespace, object)
				if remove != nil && object.GetKind() == "Pod" {
					removals = append(removals, remove)
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	gatekeeper, port, err := c.runGatekeeper()
	if err != nil {
		return nil, err
	}
	for _, configuration := range webhooks {
		c.pointAt(configuration, port)
		remove, err := c.apply("", configuration)
		if err != nil {
			return nil, err
		}
		removals = append(removals, remove)
	}
	return func() (err error) {
		for _, remove := range removals {
			err = errors.Join(err, poll(remove))
		}
		gatekeeper.kill()
		// The API server goes on calling the webhooks for a moment, and they fail closed.
		return errors.Join(err, poll(c.admitsWithoutWebhooks), poll(c.constraintKindsHaveSettled))
	}, nil
}

func (c *ControlPlane) admitsWithoutWebhooks(ctx context.Context) error {
	account, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
	if err == nil {
		dryRun := metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}
		_, err = c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Update(ctx, account, dryRun)
	}
	return err
}

// constraintKindsHaveSettled fails while the kind of a deleted template is still discovered, which would fail the next test's list.
func (c *ControlPlane) constraintKindsHaveSettled(ctx context.Context) error {
	const group = "constraints.gatekeeper.sh"
	definitions := c.Dynamic.Resource(schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	})
	// A group that cannot be discovered is in no list.
	lists, _ := c.Client.Discovery().ServerPreferredResources()
	for _, list := range lists {
		if !strings.HasPrefix(list.GroupVersion, group+"/") {
			continue
		}
		for _, resource := range list.APIResources {
			definition, err := definitions.Get(ctx, resource.Name+"."+group, metav1.GetOptions{})
			if err != nil {
				return err
			} else if definition.GetDeletionTimestamp() != nil {
				return errors.New(definition.GetName() + " is still being deleted")
			}
		}
	}
	return nil
}

func gatekeeperManifest() ([]*unstructured.Unstructured, error) {
	path, err := Tool("gatekeeper.yaml")
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseObjects(path, string(text)+"\n---\n"+gatekeeperPod)
}

func parseObjects(name, text string) (objects []*unstructured.Unstructured, err error) {
	err = manifest.Reader{}.Read(name, strings.NewReader(text), func(object *manifest.Object) error {
		content, err := object.Unstructured()
		objects = append(objects, content)
		return err
	})
	return objects, err
}

func (c *ControlPlane) runGatekeeper() (gatekeeper *process, port int, err error) {
	ports, err := freePorts(2)
	if err != nil {
		return nil, 0, err
	}
	kubeconfig, err := c.kubeconfigFor("system:serviceaccount:"+gatekeeperNamespace+":gatekeeper-admin", mastersGroup)
	if err != nil {
		return nil, 0, err
	}
	health := loopback(ports[1])
	gatekeeper, err = c.run("gatekeeper", []string{"POD_NAME=gatekeeper", "POD_NAMESPACE=" + gatekeeperNamespace},
		"--kubeconfig", kubeconfig, "--host", localhost, "--port", strconv.Itoa(ports[0]), "--health-addr", health,
		"--operation=webhook", "--operation=mutation-webhook", "--operation=status", "--operation=mutation-status",
		"--operation=generate", "--exempt-namespace", gatekeeperNamespace, "--disable-opa-builtin", "http.send",
		"--cert-dir", c.dir, "--disable-cert-rotation", "--shutdown-delay", "0",
		// The Prometheus exporter listens on every interface and cannot be turned off, only replaced.
		// Its replacement would push to Gatekeeper's own health port, once a year.
		"--metrics-addr", "0", "--metrics-backend", "opentelemetry", "--otlp-endpoint", health, "--otlp-metric-interval", "8760h")
	if err != nil {
		return nil, 0, err
	}
	return gatekeeper, ports[0], gatekeeper.await(answers("http://" + health + "/readyz"))
}

// pointAt makes the webhooks call the local program. They fail closed and wait long, so that on a busy machine
// a time-out does not pass for an admission.
func (c *ControlPlane) pointAt(configuration *unstructured.Unstructured, port int) {
	for _, item := range configuration.Object["webhooks"].([]any) {
		webhook := item.(map[string]any)
		path, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path")
		webhook["failurePolicy"], webhook["timeoutSeconds"] = "Fail", int64(30)
		webhook["clientConfig"] = map[string]any{
			"url":      "https://" + loopback(port) + path,
			"caBundle": base64.StdEncoding.EncodeToString(c.authority.pem),
		}
	}
}
