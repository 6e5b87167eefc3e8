package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/testenv/conformance"
)

const timeout = 3 * time.Minute

// until polls until try returns nil.
func until(try func() error) error {
	for pause, start := 20*time.Millisecond, time.Now(); ; pause = min(2*pause, time.Second) {
		if err := try(); err == nil || time.Since(start) > timeout {
			return err
		}
		time.Sleep(pause)
	}
}

func nameOf(object *unstructured.Unstructured) finding.Object {
	return finding.Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (b *batch) clientFor(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return b.plane.Dynamic.Resource(resource).Namespace(object.GetNamespace())
}

// apply is `kubectl apply --server-side`.
func (b *batch) apply(ctx context.Context, object *unstructured.Unstructured) error {
	data, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: "installer", Force: new(true), FieldValidation: metav1.FieldValidationStrict}
	return persist(func() error {
		_, err := b.clientFor(object).Patch(ctx, object.GetName(), types.ApplyPatchType, data, options)
		return err
	})
}

// persist sends a request again if it failed only because the machine is busy.
func persist(send func() error) (answer error) {
	_ = until(func() error {
		answer = send()
		if apierrors.IsTimeout(answer) || apierrors.IsServerTimeout(answer) ||
			apierrors.IsInternalError(answer) && strings.Contains(answer.Error(), "timed out") {
			return answer
		}
		return nil
	})
	return answer
}

func (b *batch) create(ctx context.Context, object *unstructured.Unstructured) error {
	return persist(func() error {
		_, err := b.clientFor(object).Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
		return err
	})
}

// setUp sends objects that must be accepted. Admission may not yet have seen what they refer to, so it tries again.
func (b *batch) setUp(
	ctx context.Context, objects []*unstructured.Unstructured, send func(context.Context, *unstructured.Unstructured) error,
) error {
	for _, object := range objects {
		var refusal error
		err := until(func() error {
			if refusal = send(ctx, object); apierrors.IsForbidden(refusal) || apierrors.IsNotFound(refusal) {
				return refusal
			}
			return nil
		})
		if apierrors.IsInvalid(refusal) && conformance.IsWorkload(object.GetKind()) && strings.HasPrefix(object.GetName(), "web") {
			continue // Its features do not go together, so there is nothing to upgrade.
		} else if refusal == nil {
			err = b.awaitEffect(ctx, object)
		}
		if err := errors.Join(refusal, err); err != nil {
			return fmt.Errorf("%s: %w", nameOf(object), err)
		}
	}
	return nil
}

// awaitEffect waits for the controller that must act on an object before others can rely on it.
func (b *batch) awaitEffect(ctx context.Context, object *unstructured.Unstructured) error {
	core, name, get := b.plane.Client.CoreV1(), object.GetName(), metav1.GetOptions{}
	return until(func() error {
		switch object.GetKind() {
		case "Namespace":
			_, err := core.ServiceAccounts(name).Get(ctx, "default", get)
			return err
		case "PersistentVolume":
			if volume, err := core.PersistentVolumes().Get(ctx, name, get); err != nil || volume.Status.Phase == corev1.VolumePending {
				return errors.Join(errors.New("it is not on offer"), err)
			}
		case "ResourceQuota":
			if quota, err := core.ResourceQuotas(object.GetNamespace()).Get(ctx, name, get); err != nil ||
				len(quota.Status.Used) < len(quota.Spec.Hard) {
				return errors.Join(errors.New("its usage is not counted"), err)
			}
		case "CustomResourceDefinition":
			_, group, _ := strings.Cut(name, ".")
			_, err := b.plane.Client.Discovery().ServerResourcesForGroupVersion(group + "/v1")
			return err
		}
		return nil
	})
}

// awaitPolicies returns once the API server enforces every policy so far. It loads them in order, so a last one tells.
func (b *batch) awaitPolicies(ctx context.Context) error {
	for _, marker := range conformance.Markers(b.plane.Version.Minor()) {
		if err := b.setUp(ctx, marker.Policy, b.create); err != nil {
			return err
		}
		err := until(func() error {
			_, err := b.clientFor(marker.Refused).Create(ctx, marker.Refused, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if err == nil || !strings.Contains(err.Error(), "denied request") {
				return errors.Join(errors.New("the policies are not in force"), err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// install applies either a scenario's workloads or its other objects, and notes what is refused.
func (b *batch) install(ctx context.Context, r *run, workloads bool) error {
	for _, object := range r.Input {
		if conformance.IsWorkload(object.GetKind()) != workloads {
			continue
		}
		err := b.apply(ctx, object)
		if status := apierrors.APIStatus(nil); errors.As(err, &status) {
			r.refused[nameOf(object)] = err.Error()
			continue
		} else if err == nil {
			err = errors.Join(b.awaitEffect(ctx, object), b.setOff(ctx, object))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", nameOf(object), err)
		}
	}
	return nil
}

// setOff does what a workload waits for: it makes a CronJob overdue, and deletes old pods under the strategy OnDelete.
func (b *batch) setOff(ctx context.Context, object *unstructured.Unstructured) error {
	client := b.clientFor(object)
	if object.GetKind() == "CronJob" {
		overdue := fmt.Sprintf(`{"status":{"lastScheduleTime":%q}}`, time.Now().AddDate(-2, 0, 0).UTC().Format(time.RFC3339))
		_, err := client.Patch(ctx, object.GetName(), types.MergePatchType, []byte(overdue), metav1.PatchOptions{}, "status")
		return err
	}
	if object.GetKind() == "DaemonSet" {
		// A new taint alone does not make the controller count its nodes again.
		if _, err := client.Patch(ctx, object.GetName(), types.MergePatchType, nudge(), metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	if strategy, _, _ := unstructured.NestedString(object.Object, "spec", "updateStrategy", "type"); strategy != "OnDelete" {
		return nil
	}
	pods := b.plane.Client.CoreV1().Pods(object.GetNamespace())
	old, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app=web"})
	if err != nil {
		return err
	}
	err = until(func() error {
		stored, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
		if err == nil && !isObserved(stored) {
			return errors.New("its controller has not seen it")
		}
		return err
	})
	for _, pod := range old.Items {
		if err == nil && pod.Annotations[conformance.RevisionKey] != revisionOf(object) {
			if err = pods.Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID))); apierrors.IsNotFound(err) ||
				apierrors.IsConflict(err) {
				err = nil
			}
		}
	}
	return err
}
