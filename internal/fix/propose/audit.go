package propose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/remedy"
)

const (
	chunkFlag = "--audit-chunk-size="
	// smallChunk is a fifth of Gatekeeper's default. An audit decodes one chunk of objects at a time.
	smallChunk = 100
	// headroom is how many times the limit grows. Gatekeeper publishes no formula.
	headroom = 4
)

// killedAudits relieves each Gatekeeper audit that has been killed at the memory limit that it would get again.
func (in Input) killedAudits() (remedies []remedy.Remedy) {
	for _, summary := range in.Workloads {
		w := in.workload(summary.Object)
		if w == nil || in.Installed == nil || in.IsManaged(w.Name) {
			continue
		}
		index := slices.IndexFunc(w.Pod.Spec.Containers, func(c corev1.Container) bool { return slices.Contains(c.Args, "--operation=audit") })
		if index < 0 {
			continue
		}
		killedAt, limit := w.killedAt(w.Pod.Spec.Containers[index].Name), quantityIn(w.Pod.Spec.Containers[index].Resources.Limits, corev1.ResourceMemory)
		if killedAt == nil || limit == nil || limit.Cmp(*killedAt) > 0 {
			continue
		}
		raised := resource.NewQuantity(killedAt.Value()*headroom, killedAt.Format)
		summary := fmt.Sprintf("raise the audit's memory limit to %s, since it was killed at %s", raised, killedAt)
		goals := w.Changed(func(pod *corev1.PodTemplateSpec) {
			container := &pod.Spec.Containers[index]
			if container.Resources.Requests == nil {
				container.Resources.Requests = corev1.ResourceList{}
			}
			if _, set := container.Resources.Requests[corev1.ResourceMemory]; !set {
				container.Resources.Requests[corev1.ResourceMemory] = *limit
			}
			container.Resources.Limits[corev1.ResourceMemory] = *raised
			if shrinkChunks(container) {
				summary += fmt.Sprintf(", and have it list %d objects at a time", smallChunk)
			}
		})
		for _, proposed := range w.Propose(summary, "No check can tell how much an audit needs, so watch the first one. Smaller chunks mean more requests to the API server.", goals) {
			proposed.Answers = slices.DeleteFunc(slices.Clone(in.Findings), func(found finding.Finding) bool { return found.Object != w.Name || found.Code != finding.OOMKilled })
			proposed.HasOutcome = true
			remedies = append(remedies, proposed)
		}
	}
	return remedies
}

func shrinkChunks(container *corev1.Container) (changed bool) {
	small := chunkFlag + strconv.Itoa(smallChunk)
	for i, argument := range container.Args {
		if text, isFlag := strings.CutPrefix(argument, chunkFlag); isFlag {
			// 0 means no chunks at all.
			if size, _ := strconv.Atoi(text); size > 0 && size <= smallChunk {
				return false
			}
			container.Args[i] = small
			return true
		}
	}
	container.Args = append(container.Args, small)
	return true
}

// killedAt returns the highest memory limit at which one of the installed pods' containers was killed, or nil.
func (w *workload) killedAt(name string) (highest *resource.Quantity) {
	stored := w.Installed.Get(w.Object(w.Name).GVK.GroupKind(), w.Name.Namespace, w.Name.Name)
	if stored == nil {
		return nil
	}
	isKill := func(state corev1.ContainerState) bool {
		return state.Terminated != nil && state.Terminated.Reason == "OOMKilled"
	}
	for _, pod := range cluster.PodsOf(w.Installed, stored) {
		killed := slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
			return status.Name == name && (isKill(status.State) || isKill(status.LastTerminationState))
		})
		for _, container := range pod.Spec.Containers {
			if killed && container.Name == name {
				highest = atLeast(first(quantityIn(container.Resources.Limits, corev1.ResourceMemory), highest), highest)
			}
		}
	}
	return highest
}
