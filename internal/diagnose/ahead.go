package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// readAhead asks a live cluster at once for what the next restart of each workload would ask for in turn.
func (e *examination) readAhead(selection *Selection) {
	if !e.target.Surroundings.Live {
		return
	}
	if slices.Contains(selection.Namespaces, "") {
		e.cluster.ListEverywhere()
	}
	if e.SkipNextRestart {
		return
	}
	var queries []cluster.Query
	for _, workload := range selection.Workloads {
		pod, isPod := workload.Members[len(workload.Members)-1].(*corev1.Pod)
		if kind := kube.KindOf(workload.Object); !isPod || kind == podKind || kind == jobKind {
			continue
		}
		e.restarting = append(e.restarting, workload.Object)
		ask := func(kind schema.GroupKind) podutil.Visitor {
			return func(name string) bool {
				queries = append(queries, cluster.Query{Kind: kind, Namespace: pod.Namespace, Name: name})
				return true
			}
		}
		podutil.VisitPodSecretNames(pod, ask(cluster.KindFor[corev1.Secret]()))
		podutil.VisitPodConfigmapNames(pod, ask(cluster.KindFor[corev1.ConfigMap]()))
	}
	e.cluster.Prefetch(queries...)
}
