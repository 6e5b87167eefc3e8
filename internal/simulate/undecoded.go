package simulate

import (
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
)

// undecoded is a workload of which only the name and the size can be read.
type undecoded struct{ *workload }

func (u undecoded) wanted() int {
	if replicas := gjson.GetBytes(u.written.JSON, "spec.replicas"); replicas.Exists() {
		return int(replicas.Int())
	} else if u.id.kind.Kind == "DaemonSet" {
		return 0 // Its selector and tolerations are not known.
	}
	return 1
}

func (undecoded) blueprint() blueprint { return blueprint{} }

func (undecoded) isCurrent(*corev1.Pod) bool { return false }

func (undecoded) sync() error { return nil }
