package start

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

// imageUse is a place in a pod that names an image. A volume has no container.
type imageUse struct {
	reference, user, field string
	policy                 corev1.PullPolicy
	container              *corev1.Container
	// unasked says why no registry is asked about it, and image is otherwise the answer.
	unasked string
	image   surroundings.Image
}

// imageUses leaves out the names that do not parse, about which no registry can be asked.
func imageUses(input rules.Input, pod *Pod) (uses []imageUse) {
	for _, use := range namedImages(pod) {
		switch {
		case pod.Predicted && use.policy != corev1.PullNever && !namesImage(input, use.reference):
			use.unasked = "the input does not name it, and the operator may choose another"
		case !isImageName(use.reference):
			continue
		case use.policy == corev1.PullNever:
			use.unasked = "its pull policy is Never, so it must be on the nodes already"
		}
		uses = append(uses, use)
	}
	return uses
}

func namedImages(pod *Pod) (uses []imageUse) {
	add := func(use imageUse) {
		if use.reference != "" {
			uses = append(uses, use)
		}
	}
	for c, path := range pod.containers() {
		add(imageUse{reference: c.Image, user: "container " + c.Name, field: path + ".image", policy: c.ImagePullPolicy, container: c})
	}
	for i, volume := range pod.Spec.Volumes {
		if image := volume.Image; image != nil {
			field := fmt.Sprintf("spec.volumes[%d].image.reference", i)
			add(imageUse{reference: image.Reference, user: "volume " + volume.Name, field: field, policy: image.PullPolicy})
		}
	}
	return uses
}

// namesImage reports whether the input holds each part of a reference, so that it is no profile's guess.
func namesImage(input rules.Input, reference string) bool {
	parts := strings.FieldsFunc(reference, func(r rune) bool { return r == ':' || r == '@' })
	for _, sent := range input.Objects() {
		parts = slices.DeleteFunc(parts, func(part string) bool { return bytes.Contains(sent.Written.JSON, []byte(part)) })
	}
	return len(parts) == 0
}

// Images returns the references about which the rules will ask registries, so that a caller can ask for many at once.
func Images(input rules.Input, pod *Pod) (references []string) {
	for _, use := range imageUses(input, pod) {
		if use.unasked == "" {
			references = append(references, use.reference)
		}
	}
	return references
}

// readImages returns the pod's images with what their registries say, or none if the user has not asked for that.
func readImages(v *rules.View, pod *Pod) []imageUse {
	if v.Images() == nil {
		return nil
	}
	uses := imageUses(v.Input(), pod)
	for i, use := range uses {
		if use.unasked == "" {
			uses[i].image = v.Images().Read(v.Context(), use.reference)[0]
		}
	}
	return uses
}

// pulledImages returns the containers' images that their registries have.
func pulledImages(v *rules.View, pod *Pod) []imageUse {
	return slices.DeleteFunc(readImages(v, pod), func(use imageUse) bool {
		return use.container == nil || use.unasked != "" || use.image.Unknown != "" || use.image.Missing != ""
	})
}

func (use imageUse) name() string {
	if use.image.Mirrored == "" {
		return use.reference
	}
	return use.reference + " (as " + use.image.Mirrored + ")"
}

// gap blocks unless no registry was asked.
func (use imageUse) gap(what, why string) finding.Gap {
	return finding.Gap{
		Code: finding.ImageUnknown, Subject: finding.Object{Kind: finding.ImageKind, Name: use.reference},
		What: what + " " + use.name(), Why: why, Blocking: use.unasked == "",
	}
}
