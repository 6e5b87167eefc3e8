package connect

import (
	"fmt"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var ingressNotServed = finding.Define(finding.Entry{
	Code:    "ingress-not-served",
	Summary: "No controller takes an Ingress.",
	Explanation: `The API server accepts an Ingress of any class. A controller serves only those of its own class, in the namespaces ` +
		`that it watches. Most ignore an Ingress without a class, unless their IngressClass is the default. The Ingress then gets no ` +
		`address and no traffic, and Argo CD never calls it healthy.`,
	Advice: "Set spec.ingressClassName to a class whose controller runs.",
})

func init() {
	Rules.Add(rule{
		Code: ingressNotServed, Stage: finding.Connect, For: kinds(ingressRead.Kind), Check: checkIngressClass, Reads: ingressReads(),
	})
}

func checkIngressClass(v *rules.View, s *Subject) {
	if found := s.whyUnserved(v); found != nil {
		found.Message += s.hang()
		v.Add(*found)
	}
}

// whyUnserved returns nil for an Ingress that a controller may take. The rule declares ingressReads.
func (s *Subject) whyUnserved(v *rules.View) *finding.Finding {
	ingress, ok := s.Object.(*networkingv1.Ingress)
	if !ok || s.Sent == nil && len(ingress.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	scene, name := s.ingressScene(v), classOf(ingress)
	found := &finding.Finding{Severity: finding.Warning, Field: "spec.ingressClassName"}
	if ingress.Annotations[classAnnotation] != "" {
		found.Field = "metadata.annotations"
	}
	servers, class := scene.serversOf(ingress), scene.classFor(name)
	switch {
	case slices.ContainsFunc(servers, func(c ingressServer) bool { return c.watches(ingress.Namespace) }):
		return nil
	case len(servers) > 0:
		c := servers[0]
		found.Field, found.Advice = "metadata.namespace", "Have the controller watch namespace "+ingress.Namespace+" too."
		found.Message = fmt.Sprintf("%s in namespace %s watches only %s", c.title, c.ID.Namespace, c.setting(c.namespaceFlag, ""))
		return found
	case scene.addressed[name] > 0 || !scene.sawClasses:
		return nil
	case class != nil:
		return scene.withoutController(class, found)
	case scene.isGKE && ingress.Spec.IngressClassName == nil && slices.Contains([]string{"", "gce", "gce-internal"}, name):
		return nil
	case name == "" && slices.ContainsFunc(scene.classes, func(c *networkingv1.IngressClass) bool { return c.Spec.Controller == toRoutes }):
		return nil
	case ingress.Spec.IngressClassName == nil && (!scene.complete || scene.hasUnknownServer() && (name != "" || len(scene.classes) == 0)):
		return nil
	}
	var names []string
	for _, other := range scene.classes {
		names = append(names, other.Name)
	}
	if found.Message = "it names no class, and no IngressClass is the default"; name != "" {
		found.Message = "IngressClass " + name + " does not exist"
		found.Missing.Object = finding.Object{Kind: ingressClassRead.Kind.Kind, Name: name}
	}
	found.Message += ", so no controller takes it"
	if key := misspeltAnnotation(ingress); key != "" {
		found.Message += fmt.Sprintf("; its annotation %s should be %s", key, classAnnotation)
	}
	if len(names) == 0 {
		found.Message += "; the cluster has no IngressClass at all"
		found.Advice = "Install an ingress controller, and name its class in spec.ingressClassName."
		return found
	}
	found.Message += "; the cluster has " + prose.Few(names, 4)
	if ingress.Spec.IngressClassName != nil && scene.complete && !scene.hasUnknownServer() || s.overdue() != "" {
		found.Severity = finding.Error
	}
	found.Facts = chooseClass(ingress, names)
	return found
}

// toRoutes is OpenShift's controller, which also takes an Ingress without a class.
const toRoutes = "openshift.io/ingress-to-route"

// hasUnknownServer reports whether a program runs that may be an ingress controller, of which nothing more is known.
func (scene *ingressScene) hasUnknownServer() bool {
	return slices.ContainsFunc(scene.running(otherIngressImage), func(p program) bool {
		return p.ID.Kind != "Job" && !slices.ContainsFunc(scene.servers, func(c ingressServer) bool { return c.Pod == p.Pod })
	})
}

// withoutController is about a class that exists. Only of a known controller can it be said that it does not run.
func (scene *ingressScene) withoutController(class *networkingv1.IngressClass, found *finding.Finding) *finding.Finding {
	i := slices.IndexFunc(ingressControllers, func(c *ingressController) bool { return c.name == class.Spec.Controller })
	if i < 0 || !scene.complete || !scene.seesOthers || scene.hasUnknownServer() {
		return nil
	}
	found.Message = fmt.Sprintf("IngressClass %s belongs to %s, and no pod runs that controller for it",
		class.Name, ingressControllers[i].title)
	found.Advice = "Install the controller, or name a class whose controller runs."
	return found
}

func misspeltAnnotation(ingress *networkingv1.Ingress) string {
	for _, key := range slices.Sorted(maps.Keys(ingress.Annotations)) {
		if key != classAnnotation && prose.Nearest(key, []string{classAnnotation}) != "" {
			return key
		}
	}
	return ""
}

// chooseClass takes the only class, or the one that was misspelt. Of several, one may face the internet, so it picks none.
func chooseClass(ingress *networkingv1.Ingress, names []string) finding.Facts {
	wanted := classOf(ingress)
	meant := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(names) > 1 && !prose.IsSlip(wanted, name) })
	if len(meant) != 1 {
		return finding.Facts{}
	}
	facts := setField("use IngressClass "+meant[0], []any{"spec", "ingressClassName"}, meant[0])
	if ingress.Annotations[classAnnotation] != "" {
		if facts.Edit.Fields[0].Path = []any{"metadata", "annotations", classAnnotation}; ingress.Spec.IngressClassName != nil {
			facts.Edit.Fields = append(facts.Edit.Fields, finding.FieldValue{Path: []any{"spec", "ingressClassName"}, Value: meant[0]})
		}
	}
	if wanted != "" && !prose.IsSlip(wanted, meant[0]) {
		facts.Edit.Cost = "Annotations for the controller of class " + wanted + ", such as those that ask for a login, have no effect."
	}
	return facts
}
