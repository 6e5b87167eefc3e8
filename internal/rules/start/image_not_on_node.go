package start

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var imageNotOnNode = finding.Define(finding.Entry{
	Code:    "image-not-on-node",
	Summary: "An image may never be pulled, and the node does not list it.",
	Explanation: `With imagePullPolicy: Never the pod waits in ErrImageNeverPull unless the node has the image already. ` +
		`It is a warning, because a node's status lists only its 50 largest images.`,
	Advice: "Set imagePullPolicy: IfNotPresent, or load the image onto every node.",
})

func init() {
	Rules.Add(rule{Code: imageNotOnNode, Stage: finding.Start, Check: checkImagesOnNodes})
	showsAs(imageNotOnNode, `ErrImageNeverPull`)
}

func checkImagesOnNodes(v *rules.View, pod *Pod) {
	for _, use := range namedImages(pod) {
		if use.policy != corev1.PullNever || !isImageName(use.reference) {
			continue
		}
		pod.addOnNodes(v, finding.Finding{
			Severity: finding.Warning, Field: use.field,
			Message: fmt.Sprintf("%s has the pull policy Never, and the node does not list its image %s", use.user, use.reference),
		}, func(node *corev1.Node) bool { return !holdsImage(node, use.reference) })
	}
}
