package start

import (
	"fmt"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

// PullSecretMissing is the code of this file's rule.
var PullSecretMissing = finding.Define(finding.Entry{
	Code:        "pull-secret-missing",
	Summary:     "An image pull Secret does not exist.",
	Explanation: `The kubelet goes on without it, so the pull fails only if the registry needs those credentials.`,
	Advice:      "Create the Secret in the pod's namespace, or remove it from imagePullSecrets.",
})

func init() {
	Rules.Add(rule{
		Code: PullSecretMissing, Stage: finding.Start, Check: pullSecretMissing,
		Reads: append(rules.MakerReads(), rules.Read{Kind: secretKind, IfUnread: rules.NoGap}),
	})
}

func pullSecretMissing(v *rules.View, pod *Pod) {
	for i, pull := range pod.Spec.ImagePullSecrets {
		id := cluster.ID{GroupKind: secretKind, Namespace: pod.Workload.Namespace, Name: pull.Name}
		if pull.Name == "" || v.Get(secretKind, id.Namespace, id.Name) != nil || v.MayExist(id) {
			continue
		}
		found := finding.Finding{
			Severity: finding.Warning, Field: fmt.Sprintf("spec.imagePullSecrets[%d]", i),
			Message: fmt.Sprintf("image pull %s does not exist", id), Missing: finding.Reference{Object: id.Object()},
		}
		v.AddUnlessMade(found, id, pod.Workload)
	}
}
