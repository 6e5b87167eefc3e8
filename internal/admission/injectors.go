package admission

import (
	"context"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/admission/scc"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

// meshOf returns the profile that stands in for a webhook, or nil.
func (s *Server) meshOf(h hook) *profile.Mesh {
	if _, mutates := h.configuration.(*registrationv1.MutatingWebhookConfiguration); !mutates {
		return nil
	}
	answers := func(mesh *profile.Mesh) bool { return mesh.Answers(h.GetName()) && mesh.IsBehind(h.GetClientConfig()) }
	if i := slices.IndexFunc(s.Meshes, answers); i >= 0 {
		return s.Meshes[i]
	}
	return nil
}

// injectBefore calls the injectors that were reached and whose configurations sort before a name, as the API server
// orders them. With no name it calls all that are left. It reports whether one changed the pod.
func (r *review) injectBefore(configuration string) (changed bool) {
	for len(r.injectors) > 0 && (configuration == "" || r.injectors[0].configuration.GetName() < configuration) {
		h, config := r.injectors[0], r.injectors[0].GetClientConfig()
		r.injectors = r.injectors[1:]
		if call := r.injectorCall(); call.Pod != nil {
			call.Webhook = &config
			changed = r.inject(r.meshOf(h), call, h.gap("", true), h.configuration) || changed
		}
	}
	return changed
}

// injectWithoutWebhooks calls the injectors that a snapshot shows by other signs.
func (r *review) injectWithoutWebhooks() {
	for _, mesh := range r.Meshes {
		if call := r.injectorCall(); call.Pod != nil && mesh.SeesWithoutWebhook(call) {
			gap := finding.Gap{
				Code: finding.ProfileUndecided, Subject: finding.ProfileNamed(mesh.Name),
				What: "the sidecar injector of " + mesh.Title, Blocking: true,
			}
			r.inject(mesh, call, gap, call.Namespace)
		}
	}
}

func (r *review) injectorCall() profile.Call {
	pod, namespace := r.newPod()
	if pod != nil && r.constrained != nil {
		namespace = scc.Allotted(namespace)
	}
	return profile.Call{Pod: pod, Namespace: namespace}
}

func (r *review) inject(mesh *profile.Mesh, call profile.Call, ifUnknown finding.Gap, source kube.Object) (changed bool) {
	injection := mesh.Inject(call)
	if injection.Pod != nil && (injection.Doubt == "" || !r.withoutDoubted) {
		err := r.replace(injection.Pod)
		if changed = err == nil; err != nil {
			injection.Doubt = "the pod that its profile predicts cannot be decoded: " + err.Error()
		} else if injection.Doubt != "" {
			r.doubtedInjection = injection.Doubt
		}
	}
	if injection.Doubt != "" {
		ifUnknown.Why = injection.Doubt
		r.leaveToServer(ifUnknown, source)
	}
	return changed
}

// admitDoubting is admit for a request that may get a sidecar which is not certain. It goes on without that
// sidecar, and what only the sidecar runs into is a warning.
func (s *Server) admitDoubting(ctx context.Context, request Request) (Response, error) {
	with, err := s.admit(ctx, request)
	if err != nil || with.doubtedInjection == "" {
		return with, err
	}
	request.withoutDoubted = true
	without, err := s.admit(ctx, request)
	added := slices.DeleteFunc(with.Findings, func(found finding.Finding) bool {
		return slices.ContainsFunc(without.Findings, func(other finding.Finding) bool { return other.Message == found.Message })
	})
	profile.Soften(added, with.doubtedInjection)
	without.Findings = append(without.Findings, added...)
	return without, err
}

// sidecarsOf names the meshes whose sidecar a pod has.
func (s *Server) sidecarsOf(object kube.Object) (names []string) {
	pod, isPod := object.(*corev1.Pod)
	for _, mesh := range s.Meshes {
		injected := func(c corev1.Container) bool { return mesh.Adds(c.Name) }
		if isPod && slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), injected) {
			names = append(names, mesh.Name)
		}
	}
	return names
}

// injectsByOldNamespace says why a dry run's sidecars are not those that the pod will get, or is "".
func (d *dryRun) injectsByOldNamespace(admitted kube.Object) string {
	if !d.isPod || slices.Equal(d.sidecarsOf(d.Object), d.sidecarsOf(admitted)) {
		return ""
	}
	return d.altered(func(kind schema.GroupKind) bool { return kind == namespaceKind })
}
