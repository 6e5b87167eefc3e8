package installers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// cluster is the real one, as its administrator handles it.
type cluster struct {
	plane  *controlplane.ControlPlane
	mapper *restmapper.DeferredDiscoveryRESTMapper
}

// newCluster adds a node with room for everything, on which pods become ready and Jobs finish.
func newCluster(t *testing.T, plane *controlplane.ControlPlane) *cluster {
	c := &cluster{plane, restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(plane.Client.Discovery()))}
	plane.AddNode(t, "worker", func(node *corev1.Node) { node.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("2000") })
	plane.RunKubelet(t, func(pod *corev1.Pod) {
		if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
			controlplane.Succeed(pod)
		}
	})
	plane.RunProvisioner(t, provisioner)
	if err := c.create(t.Context(), "", shared()); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *cluster) client(kind schema.GroupVersionKind, namespace string) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return c.plane.Dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}

// patiently tries until it works, and gives the last error after two minutes.
func patiently(ctx context.Context, interval time.Duration, try func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, interval, 2*time.Minute, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	return errors.Join(last, err)
}

// create leaves the objects to end with the control plane. It waits for a kind that has just been defined.
func (c *cluster) create(ctx context.Context, namespace string, objects Objects) error {
	for _, object := range objects {
		var client dynamic.ResourceInterface
		err := patiently(ctx, 200*time.Millisecond, func() (err error) {
			if own := object.GetNamespace(); own != "" {
				client, err = c.client(object.GroupVersionKind(), own)
			} else {
				client, err = c.client(object.GroupVersionKind(), namespace)
			}
			return err
		})
		if err == nil {
			_, err = client.Create(ctx, object.Unstructured, metav1.CreateOptions{FieldManager: "kubectl-create"})
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func (c *cluster) edit(ctx context.Context, s *Scenario) error {
	for _, edit := range s.Edits {
		written := s.Commits[0].Find(edit.Kind, edit.Name)
		if written.Unstructured == nil {
			continue
		}
		client, err := c.client(written.GroupVersionKind(), s.Name)
		if err != nil {
			return err
		}
		// The first commit may have failed, or an earlier edit may have made this one impossible.
		err = edit.send(ctx, client)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && !apierrors.IsInvalid(err) {
			return fmt.Errorf("%+v: %w", edit, err)
		}
	}
	return nil
}

func (e Edit) send(ctx context.Context, client dynamic.ResourceInterface) error {
	if e.Patch == "" {
		return client.Delete(ctx, e.Name, metav1.DeleteOptions{})
	}
	patch, err := yaml.YAMLToJSON([]byte(e.Patch))
	if err == nil {
		_, err = client.Patch(ctx, e.Name, e.Type, patch, metav1.PatchOptions{FieldManager: e.Manager}, strings.Fields(e.Subresource)...)
	}
	return err
}

func (c *cluster) list(ctx context.Context, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	client, err := c.client(kind, "")
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// restless are the kinds that controllers work on after an install.
var restless = []schema.GroupVersionKind{
	{Version: "v1", Kind: "Pod"}, {Version: "v1", Kind: "PersistentVolumeClaim"}, {Version: "v1", Kind: "ServiceAccount"},
	{Version: "v1", Kind: "ResourceQuota"}, {Group: "apps", Version: "v1", Kind: "Deployment"},
	{Group: "batch", Version: "v1", Kind: "Job"}, {Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole"},
}

// settle returns once the controllers have changed nothing for a second.
func (c *cluster) settle(ctx context.Context) error {
	var before []string
	return patiently(ctx, time.Second, func() error {
		var now []string
		for _, kind := range restless {
			objects, err := c.list(ctx, kind)
			if err != nil {
				return err
			}
			for _, object := range objects {
				if isBehind(object) {
					return fmt.Errorf("%s %s/%s is not acted on", kind.Kind, object.GetNamespace(), object.GetName())
				}
				now = append(now, object.GetResourceVersion())
			}
		}
		if !slices.Equal(now, before) {
			before = now
			return errors.New("the cluster keeps changing")
		}
		return nil
	})
}

func isBehind(object unstructured.Unstructured) bool {
	switch object.GetKind() {
	case "Deployment":
		observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
		return observed < object.GetGeneration()
	case "ResourceQuota":
		_, counted, _ := unstructured.NestedMap(object.Object, "status", "used")
		return !counted
	case "PersistentVolumeClaim":
		class, _, _ := unstructured.NestedString(object.Object, "spec", "storageClassName")
		phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
		return class == ImmediateClass && phase == string(corev1.ClaimPending)
	}
	return false
}
