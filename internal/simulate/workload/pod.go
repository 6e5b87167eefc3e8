package workload

import corev1 "k8s.io/api/core/v1"

// barePod is a Pod that the user wrote. The installer's request was its admission.
type barePod struct {
	*Workload
	admittedPod *corev1.Pod
}

func (b *barePod) wanted() int { return 1 }

func (b *barePod) children() children { return children{pod: b.admittedPod} }

func (b *barePod) isCurrent(*corev1.Pod) bool { return true }

func (b *barePod) sync() error {
	if len(b.replicas) > 0 {
		return nil
	}
	_, err := b.create(b.admittedPod.DeepCopy(), *b.admitted)
	return err
}
