package start

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

// PullSecretUnusable is the code of this file's rule.
var PullSecretUnusable = finding.Define(finding.Entry{
	Code:    "pull-secret-unusable",
	Summary: "An image pull Secret has a type that the kubelet does not read.",
	Explanation: `The kubelet passes over a pull Secret of another type than kubernetes.io/dockerconfigjson or ` +
		`kubernetes.io/dockercfg, and says nothing. The pull fails if the registry needs those credentials.`,
	Advice: "Create the Secret again with the type kubernetes.io/dockerconfigjson, as `kubectl create secret docker-registry` does.",
})

func init() {
	Rules.Add(rule{
		Code: PullSecretUnusable, Stage: finding.Start, Check: pullSecretUnusable,
		Reads: []rules.Read{{Kind: secretKind, IfUnread: rules.NoGap}},
	})
	showsAs(PullSecretUnusable, `(?i)unauthorized|denied|authentication required|no basic auth|failed to authorize`)
}

func pullSecretUnusable(v *rules.View, pod *Pod) {
	for i, pull := range pod.Spec.ImagePullSecrets {
		if pull.Name == "" {
			continue
		}
		secret := cluster.Get[corev1.Secret](v, pod.Workload.Namespace, pull.Name)
		// One without data stands only for a name, as in a cluster that was written by hand.
		if secret == nil || len(secret.Data) == 0 ||
			secret.Type == corev1.SecretTypeDockerConfigJson || secret.Type == corev1.SecretTypeDockercfg {
			continue
		}
		v.Add(finding.Finding{
			Severity: finding.Warning, Field: fmt.Sprintf("spec.imagePullSecrets[%d]", i),
			Message: fmt.Sprintf("image pull %s has the type %s, so the kubelet does not use it",
				cluster.IDOf(secret), cmp.Or(secret.Type, corev1.SecretTypeOpaque)),
		})
	}
}
