package start

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

var imageNotFound = finding.Define(finding.Entry{
	Code:    "image-not-found",
	Summary: "The registry has no such image.",
	Explanation: `The pod waits in ErrImagePull or ImagePullBackOff. ` +
		`Some charts derive a tag from the cluster's version, so it can vanish with no change to the values. ` +
		`It is a warning where nodes have the image already and need not pull it.`,
	Advice: "Correct the image's name and tag, or copy the image to the registry.",
})

func init() {
	Rules.Add(rule{Code: imageNotFound, Stage: finding.Start, Check: checkImagesExist})
}

func checkImagesExist(v *rules.View, pod *Pod) {
	for _, use := range readImages(v, pod) {
		switch image := use.image; {
		case use.unasked != "":
			v.AddGap(use.gap("image", use.unasked))
		case image.Unknown != "":
			v.AddGap(use.gap("image", image.Unknown))
		case image.MayBePrivate && len(pod.Spec.ImagePullSecrets) > 0:
			v.AddGap(use.gap("image", image.Missing+", but willrun has no login for it, and the pod has a pull Secret"))
		case image.Missing != "":
			v.Add(missingImage(use, pod.Candidates()))
		}
	}
}

func missingImage(use imageUse, nodes []*corev1.Node) finding.Finding {
	found := finding.Finding{
		Severity: finding.Error, Field: use.field,
		Message: fmt.Sprintf("%s needs the image %s: %s", use.user, use.name(), use.image.Missing),
	}
	var holders []string
	for _, node := range nodes {
		if use.policy != corev1.PullAlways && holdsImage(node, use.reference) {
			holders = append(holders, node.Name)
		}
	}
	if len(holders) > 0 {
		found.Severity = finding.Warning
		found.Message += "; it starts only where the image is cached: " + schedule.Abridge(holders, ", ")
	}
	return found
}

// holdsImage goes by the node's status, which spells Docker Hub's names in full.
func holdsImage(node *corev1.Node, reference string) bool {
	repository, tag, digest, _ := parsers.ParseImageName(reference) // A name that does not parse matches nothing.
	full := repository + ":" + tag
	if digest != "" {
		full = repository + "@" + digest
	}
	return slices.ContainsFunc(node.Status.Images, func(image corev1.ContainerImage) bool {
		return slices.Contains(image.Names, reference) || slices.Contains(image.Names, full)
	})
}
