package controlplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/willrun/willrun/internal/manifest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually calls try until it returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, try func(context.Context) error) {
	t.Helper()
	must(t, poll(try))
}

var namespaceCount atomic.Int64

// Namespace creates a namespace with a name of its own, ready for pods. It is removed when the test ends.
func (c *ControlPlane) Namespace(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test-%d", namespaceCount.Add(1))
	c.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
	return name
}

// Apply applies YAML or JSON on the server, in order, and fails the test if an object is refused.
// Objects that name no namespace go to the given one. A status is written too, a Namespace is ready for
// pods on return, and a kind that a CRD has just defined is waited for.
// What it creates is removed when the test ends.
func (c *ControlPlane) Apply(t testing.TB, namespace, text string) {
	t.Helper()
	must(t, c.TryApply(t, namespace, text))
}

// TryApply is Apply for objects that may be refused. It goes on after a refusal, and returns them all.
func (c *ControlPlane) TryApply(t testing.TB, namespace, text string) error {
	t.Helper()
	objects, err := manifest.Reader{}.Parse("applied text", []byte(text))
	must(t, err)
	var refusals error
	for _, object := range objects {
		content, err := object.Unstructured()
		must(t, err)
		remove, err := c.apply(namespace, content)
		if remove != nil {
			t.Cleanup(func() {
				if err := poll(remove); err != nil {
					t.Errorf("removing %s: %v", object, err)
				}
			})
		}
		if err != nil {
			refusals = errors.Join(refusals, fmt.Errorf("%s: %w", object, err))
		}
	}
	return refusals
}

// apply returns a function that removes the object, if it was created.
func (c *ControlPlane) apply(namespace string, object *unstructured.Unstructured) (remove func(context.Context) error, err error) {
	ctx, name := context.Background(), object.GetName()
	client, err := c.clientFor(namespace, object)
	if err != nil {
		return nil, err
	}
	_, absent := client.Get(ctx, name, metav1.GetOptions{})
	options := metav1.ApplyOptions{FieldManager: "test", Force: true}
	if _, err := client.Apply(ctx, name, object, options); err != nil {
		return nil, err
	}
	isNamespace := object.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Namespace"}
	if apierrors.IsNotFound(absent) {
		remove = func(ctx context.Context) error {
			if isNamespace {
				return c.removeNamespace(ctx, name)
			}
			return removeAtOnce(ctx, client, name)
		}
	}
	if status, _ := object.Object["status"].(map[string]any); len(status) > 0 && object.GetKind() != "CustomResourceDefinition" {
		// Not found means that the kind has no status subresource, so the status was stored with the rest.
		if _, err := client.ApplyStatus(ctx, name, object, options); err != nil && !apierrors.IsNotFound(err) {
			return remove, err
		}
	}
	if isNamespace && slices.ContainsFunc(c.processes, func(p *process) bool { return p.name == "kube-controller-manager" }) {
		err = poll(func(ctx context.Context) error { return c.namespaceReady(ctx, name) })
	}
	return remove, err
}

func (c *ControlPlane) clientFor(namespace string, object *unstructured.Unstructured) (client dynamic.ResourceInterface, err error) {
	kind := object.GroupVersionKind()
	if object.GetNamespace() != "" {
		namespace = object.GetNamespace()
	} else if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	err = poll(func(ctx context.Context) error {
		list, err := c.Client.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		if err == nil {
			// A resource sorts before its subresources, which may have the same kind.
			slices.SortFunc(list.APIResources, func(a, b metav1.APIResource) int { return len(a.Name) - len(b.Name) })
			if i := slices.IndexFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind }); i >= 0 {
				if !list.APIResources[i].Namespaced {
					namespace = ""
				}
				client = c.Dynamic.Resource(kind.GroupVersion().WithResource(list.APIResources[i].Name)).Namespace(namespace)
				return nil
			}
		}
		err = fmt.Errorf("%s %s is not served", kind.GroupVersion(), kind.Kind)
		if !c.mayBeServedSoon(ctx, kind) {
			return final{err}
		}
		return err
	})
	object.SetNamespace(namespace)
	return client, err
}

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

func (c *ControlPlane) mayBeServedSoon(ctx context.Context, kind schema.GroupVersionKind) bool {
	list, err := c.Dynamic.Resource(definitions).List(ctx, metav1.ListOptions{})
	if err != nil || kind.Group == "constraints.gatekeeper.sh" {
		return true
	}
	return slices.ContainsFunc(list.Items, func(crd unstructured.Unstructured) bool {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		name, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		return group == kind.Group && name == kind.Kind
	})
}

var atOnce = metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}

// removeAtOnce returns nil once the object is gone.
func removeAtOnce(ctx context.Context, client dynamic.ResourceInterface, name string) error {
	err := client.Delete(ctx, name, atOnce)
	var left *unstructured.Unstructured
	if err == nil {
		left, err = client.Get(ctx, name, metav1.GetOptions{})
	}
	// A CRD's finalizer deletes its objects, which would otherwise come back with the next CRD of that name.
	if err == nil && left.GetKind() != "CustomResourceDefinition" {
		_, err = client.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err == nil:
		return errors.New("it is still there")
	}
	return err
}

// removeNamespace does the namespace controller's work, which that controller starts only after five seconds.
func (c *ControlPlane) removeNamespace(ctx context.Context, name string) error {
	namespaces := c.Client.CoreV1().Namespaces()
	if err := namespaces.Delete(ctx, name, atOnce); apierrors.IsNotFound(err) {
		return nil
	}
	// A group that cannot be listed holds nothing to remove.
	lists, _ := c.Client.Discovery().ServerPreferredNamespacedResources()
	var left error
	for _, list := range lists {
		groupVersion, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			client := c.Dynamic.Resource(groupVersion.WithResource(resource.Name)).Namespace(name)
			if !slices.Contains(resource.Verbs, "delete") {
				continue
			}
			if objects, err := client.List(ctx, metav1.ListOptions{}); err == nil {
				for _, object := range objects.Items {
					left = errors.Join(left, errors.New(resource.Name+" were left"), removeAtOnce(ctx, client, object.GetName()))
				}
			}
		}
	}
	if left != nil {
		return left
	}
	namespace, err := namespaces.Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		namespace.Spec.Finalizers = nil
		_, err = namespaces.Finalize(ctx, namespace, metav1.UpdateOptions{})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	return removeAtOnce(ctx, c.Dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}), name)
}
