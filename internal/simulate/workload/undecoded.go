package workload

import (
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
)

// undecoded is a workload of which only the name and the size can be read.
type undecoded struct{ *Workload }

func (u undecoded) wanted() int {
	if replicas := gjson.GetBytes(u.Written.JSON, "spec.replicas"); replicas.Exists() {
		return int(replicas.Int())
	} else if u.ID.Kind == "DaemonSet" {
		return 0 // Its selector and tolerations are not known.
	}
	return 1
}

func (undecoded) children() children { return children{} }

func (undecoded) isCurrent(*corev1.Pod) bool { return false }

func (undecoded) sync() error { return nil }
