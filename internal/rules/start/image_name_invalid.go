package start

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var imageNameInvalid = finding.Define(finding.Entry{
	Code:    "image-name-invalid",
	Summary: "An image's name cannot be parsed.",
	Explanation: `The API server accepts any text as an image. The kubelet does not, and the pod waits in InvalidImageName. ` +
		`Most often a chart's value for the tag or the registry is empty, which gives a name such as web: or /web:1.`,
	Advice: "Write the image as REGISTRY/REPOSITORY:TAG, with the repository in lower case.",
})

func init() {
	Rules.Add(rule{Code: imageNameInvalid, Stage: finding.Start, Check: checkImageNames, Remedy: editContainer(respellImage)})
	showsAs(imageNameInvalid, `InvalidImageName|invalid reference format`)
}

func checkImageNames(v *rules.View, pod *Pod) {
	for _, use := range namedImages(pod) {
		// A profile's guess at an operator's image is nothing that the user could mend.
		if isImageName(use.reference) || redact.Is(use.reference) || pod.Predicted && !namesImage(v.Input(), use.reference) {
			continue
		}
		v.Add(finding.Finding{
			Severity: finding.Error, Field: use.field,
			Message: fmt.Sprintf("the image %q of %s is not a valid name: %s", use.reference, use.user, imageNameFault(use.reference)),
		})
	}
}

func isImageName(reference string) bool {
	_, _, _, err := parsers.ParseImageName(reference)
	return err == nil
}

// imageNameFault names the common faults, since the parser says only "invalid reference format".
func imageNameFault(reference string) string {
	switch {
	case strings.Contains(reference, "%!"), strings.Contains(reference, "<no value>"), strings.Contains(reference, "<nil>"):
		return "a template has printed a value that is missing, or is no string"
	case strings.ContainsAny(reference, "${}"):
		return "it holds a variable that nothing has replaced"
	case strings.Contains(reference, "://"):
		return "an image's name is no URL, and has no scheme"
	case strings.HasSuffix(reference, ":"), strings.Contains(reference, ":@"):
		return "its tag is empty"
	case strings.HasSuffix(reference, "@"):
		return "its digest is empty"
	case strings.HasPrefix(reference, "/"), strings.HasPrefix(reference, ":"), strings.Contains(reference, "//"),
		strings.Contains(reference, "/:"):
		return "its registry or a part of its repository is empty"
	case strings.Contains(reference, "+"):
		return "a tag cannot hold a +"
	case isImageName(lowerRepository(reference)):
		return "its repository must be in lower case"
	case strings.Contains(reference, "sha256:"):
		return "a digest is written @sha256: and 64 hexadecimal digits"
	}
	return "it is not of the form REGISTRY/REPOSITORY:TAG"
}

// lowerRepository leaves the tag, in which case matters.
func lowerRepository(reference string) string {
	last := strings.LastIndex(reference, "/") + 1
	end := len(reference)
	if at := strings.IndexAny(reference[last:], ":@"); at >= 0 {
		end = last + at
	}
	return strings.ToLower(reference[:end]) + reference[end:]
}

func respellImage(_ *corev1.PodSpec, container *corev1.Container) string {
	image := container.Image
	for _, scheme := range []string{"https://", "http://", "oci://", "docker://"} {
		image = strings.TrimPrefix(image, scheme)
	}
	if image = lowerRepository(image); isImageName(container.Image) || !isImageName(image) {
		return ""
	}
	container.Image = image
	return "write the image as " + image
}
