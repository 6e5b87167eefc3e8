package workload

import corev1 "k8s.io/api/core/v1"

// replicaSet is a ReplicaSet or a ReplicationController. Neither replaces its pods when its template changes.
type replicaSet struct {
	*Workload
	template corev1.PodTemplateSpec
	size     int
	user     string
}

func (r *replicaSet) wanted() int { return r.size }

func (r *replicaSet) children() children {
	return children{pod: podFor(r.template, r.Object), podCreator: r.user}
}

func (r *replicaSet) isCurrent(*corev1.Pod) bool { return true }

func (r *replicaSet) sync() error { return r.scaleTo(r.size) }
