package azure

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/manifest"
)

// What the add-on writes on the objects that it installs.
const (
	addon = "azure-policy-addon"

	assignmentAnnotation = "azure-policy-assignment-id"
	definitionAnnotation = "azure-policy-definition-id"
	referenceAnnotation  = "azure-policy-definition-reference-id"
	initiativeAnnotation = "azure-policy-setdefinition-id"
	// Newer add-ons spell it so.
	newerInitiativeAnnotation = "azure-policy-set-definition-id"
)

// Origin holds the ids that a constraint or a mutator comes from. Initiative and Reference may be empty.
type Origin struct{ Assignment, Initiative, Reference, Definition string }

// OriginOf reads the add-on's annotations, and reports whether there are any.
func OriginOf(object *manifest.Object) (Origin, bool) {
	origin := Origin{
		Assignment: object.Annotation(assignmentAnnotation),
		Initiative: cmp.Or(object.Annotation(initiativeAnnotation), object.Annotation(newerInitiativeAnnotation)),
		Reference:  object.Annotation(referenceAnnotation),
		Definition: object.Annotation(definitionAnnotation),
	}
	return origin, origin != Origin{}
}

// Installed reports whether the add-on has installed an object of a cluster, and gives its assignment's id if the object names it.
func Installed(object metav1.Object) (assignment string, installed bool) {
	assignment = object.GetAnnotations()[assignmentAnnotation]
	return assignment, assignment != "" || object.GetLabels()["managed-by"] == addon
}

// assigned is the id that the assignment points at, or "" where the annotations do not tell.
func (o Origin) assigned() string {
	if o.Reference != "" {
		return o.Initiative
	}
	return cmp.Or(o.Initiative, o.Definition)
}

func (o Origin) annotations() map[string]any {
	return map[string]any{
		assignmentAnnotation: o.Assignment, initiativeAnnotation: o.Initiative,
		referenceAnnotation: o.Reference, definitionAnnotation: o.Definition,
	}
}

func isTemplate(object *manifest.Object) bool {
	return object.GVK.Group == "templates.gatekeeper.sh" && object.GVK.Kind == "ConstraintTemplate"
}

func isConstraint(object *manifest.Object) bool {
	return object.GVK.Group == "constraints.gatekeeper.sh"
}

func isMutator(object *manifest.Object) bool { return object.GVK.Group == "mutations.gatekeeper.sh" }
