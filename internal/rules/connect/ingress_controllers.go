package connect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/rules"
)

var (
	ingressRead      = rules.Read{Kind: cluster.KindFor[networkingv1.Ingress](), IfUnread: rules.NoGap}
	ingressClassRead = rules.Read{Kind: cluster.KindFor[networkingv1.IngressClass](), IfUnread: rules.PlainGap}
)

const classAnnotation = "kubernetes.io/ingress.class"

// ingressController is what is known of one program that serves Ingresses.
type ingressController struct {
	title string
	// name is what an IngressClass has in spec.controller, unless nameFlag sets another.
	name, nameFlag string
	image          *regexp.Regexp
	// class is the value of the annotation that it takes, unless classFlag sets another.
	class, classFlag string
	// unclassed says when it takes an Ingress without a class, though its own is not the default.
	unclassed     func(program) bool
	namespaceFlag string
	// publishFlag names the Service whose address it copies to each Ingress. whyUnpublished, unless it is nil, says why it writes none.
	publishFlag    string
	whyUnpublished func(program) string
	// proxy matches the image of the pods that carry the traffic. It is nil if they are not in the cluster, or not known.
	proxy *regexp.Regexp
}

var (
	nginxImage   = regexp.MustCompile(`ingress-nginx[/-]controller(-chroot)?$|nginx-ingress-controller$|(^|/)ingress-nginx$`)
	traefikImage = regexp.MustCompile(`(^|[/-])traefik(-hub)?$`)
	albImage     = regexp.MustCompile(`aws-(load-balancer|alb-ingress)-controller$`)
	f5Image      = regexp.MustCompile(`(^|/)nginx(-plus)?-ingress$`)
	haproxyImage = regexp.MustCompile(`haproxytech/kubernetes-ingress$|haproxy-ingress$`)
)

func flagIsTrue(name string) func(program) bool {
	return func(p program) bool {
		value, _ := p.flag(name)
		return value == "true"
	}
}

func flagIsUnset(name string) func(program) bool {
	return func(p program) bool {
		value, _ := p.flag(name)
		return value == ""
	}
}

var ingressControllers = []*ingressController{
	{
		title: "ingress-nginx", name: "k8s.io/ingress-nginx", nameFlag: "controller-class", image: nginxImage, proxy: nginxImage,
		class: "nginx", classFlag: "ingress-class", unclassed: flagIsTrue("watch-ingress-without-class"), namespaceFlag: "watch-namespace",
		publishFlag: "publish-service", whyUnpublished: func(p program) string {
			if value, _ := p.flag("update-status"); value == "false" {
				return "it runs with --update-status=false"
			}
			return ""
		},
	},
	{
		title: "Traefik", name: "traefik.io/ingress-controller", image: traefikImage, proxy: traefikImage,
		class: "traefik", classFlag: traefikProvider + ".ingressclass", unclassed: flagIsUnset(traefikProvider + ".ingressclass"),
		namespaceFlag: traefikProvider + ".namespaces",
		publishFlag:   traefikProvider + ".ingressendpoint.publishedservice", whyUnpublished: whyTraefikIsUnpublished,
	},
	{
		title: "the AWS Load Balancer Controller", name: "ingress.k8s.aws/alb", image: albImage,
		class: "alb", classFlag: "ingress-class", unclassed: func(program) bool { return false }, namespaceFlag: "watch-namespace",
	},
	{
		title: "NGINX Ingress Controller", name: "nginx.org/ingress-controller", image: f5Image, proxy: f5Image,
		class: "nginx", classFlag: "ingress-class", unclassed: func(program) bool { return false }, namespaceFlag: "watch-namespace",
	},
	{
		title: "HAProxy", name: "haproxy.org/ingress-controller/haproxy", image: haproxyImage, proxy: haproxyImage,
		class: "haproxy", classFlag: "ingress.class", unclassed: func(program) bool { return true },
	},
	{
		title: "Contour", name: "projectcontour.io/ingress-controller", image: regexp.MustCompile(`(^|/)contour$`),
		class: "contour", classFlag: "ingress-class-name", unclassed: flagIsUnset("ingress-class-name"),
	},
	{
		title: "Kong", name: "ingress-controllers.konghq.com/kong", image: regexp.MustCompile(`kong/kubernetes-ingress-controller$`),
		proxy: regexp.MustCompile(`(^|/)kong(-gateway)?$`),
		class: "kong", classFlag: "ingress-class", unclassed: func(program) bool { return false },
	},
}

const traefikProvider = "providers.kubernetesingress"

// traefikReadsIngresses is false if its flags switch on other providers alone.
func traefikReadsIngresses(p program) bool {
	_, byFlags := p.flag("providers")
	_, byFile := p.flag("configfile")
	_, own := p.flag(traefikProvider)
	_, forNginx := p.flag(traefikProvider + "nginx")
	return !byFlags || byFile || own || forNginx
}

// whyTraefikIsUnpublished goes by the flags only if they are its settings: Traefik takes a file, flags or variables, and no mix.
func whyTraefikIsUnpublished(p program) string {
	_, byFlags := p.flag(traefikProvider)
	_, byFile := p.flag("configfile")
	if _, publishes := p.flag(traefikProvider + ".ingressendpoint"); publishes || byFile || !byFlags {
		return ""
	}
	return "it runs without --" + traefikProvider + ".ingressendpoint.publishedservice"
}

// otherIngressImage matches controllers of which nothing more is known.
var otherIngressImage = regexp.MustCompile(`ingress|(^|/)pilot$|router|skipper|emissary|apisix|pomerium|gloo`)

// ingressServer is a running controller.
type ingressServer struct {
	*ingressController
	program
}

func (c ingressServer) setting(flag, otherwise string) string {
	value, _ := c.flag(flag)
	return cmp.Or(value, otherwise)
}

func mayEqual(value, wanted string) bool {
	return isUnknownValue(value) || slices.Contains(strings.Split(value, ","), wanted)
}

func (c ingressServer) owns(class *networkingv1.IngressClass) bool {
	if _, standsIn := c.flag(traefikProvider + "nginx"); standsIn && class.Spec.Controller == ingressControllers[0].name {
		return true
	}
	return mayEqual(c.setting(c.nameFlag, c.name), class.Spec.Controller)
}

func (c ingressServer) watches(namespace string) bool {
	return mayEqual(c.setting(c.namespaceFlag, namespace), namespace)
}

// ingressScene is who serves Ingresses in a cluster.
type ingressScene struct {
	*programIndex
	servers []ingressServer
	classes []*networkingv1.IngressClass
	// sawClasses is false if a class may exist that was not read.
	sawClasses bool
	// addressed and unaddressed count the installed Ingresses of each class, and with "" those that have none.
	addressed, unaddressed map[string]int
	// isGKE is set where a controller outside the cluster takes the annotation gce, and Ingresses without a class.
	isGKE bool
}

// ingressReads are what ingressScene reads.
func ingressReads() []rules.Read {
	return append(programReads(), ingressRead, ingressClassRead, nodesRead)
}

func (in *Install) ingressScene(v *rules.View) *ingressScene {
	return rules.Memo(v, "ingress", func() *ingressScene {
		scene := &ingressScene{programIndex: in.programs(v), addressed: map[string]int{}, unaddressed: map[string]int{}}
		scene.classes, scene.sawClasses = rules.List[networkingv1.IngressClass](v, "")
		scene.sawClasses = scene.sawClasses && !v.MayExist(cluster.ID{GroupKind: ingressClassRead.Kind})
		for _, controller := range ingressControllers {
			for _, p := range scene.running(controller.image) {
				if controller.image != traefikImage || traefikReadsIngresses(p) {
					scene.servers = append(scene.servers, ingressServer{controller, p})
				}
			}
		}
		installed, _ := v.List(ingressRead.Kind, "")
		for _, current := range installed {
			if old, _ := in.previous(current).(*networkingv1.Ingress); old != nil && len(old.Status.LoadBalancer.Ingress) > 0 {
				scene.addressed[classOf(old)]++
			} else if old != nil {
				scene.unaddressed[classOf(old)]++
			}
		}
		nodes, _ := rules.List[corev1.Node](v, "")
		scene.isGKE = slices.ContainsFunc(nodes, func(node *corev1.Node) bool {
			return node.Labels["cloud.google.com/gke-nodepool"] != "" || strings.Contains(node.Status.NodeInfo.KubeletVersion, "-gke.")
		})
		return scene
	})
}

// classOf prefers the annotation, as the controllers do.
func classOf(ingress *networkingv1.Ingress) string {
	return cmp.Or(ingress.Annotations[classAnnotation], ptr.Deref(ingress.Spec.IngressClassName, ""))
}

// classFor returns the IngressClass that an Ingress names, or the default one if it names none, or nil.
func (scene *ingressScene) classFor(name string) *networkingv1.IngressClass {
	for _, class := range scene.classes {
		if class.Name == name || name == "" && class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" {
			return class
		}
	}
	return nil
}

// serversOf returns the known controllers that take an Ingress's class, whichever namespaces they watch.
func (scene *ingressScene) serversOf(ingress *networkingv1.Ingress) []ingressServer {
	name := classOf(ingress)
	class := scene.classFor(name)
	return slices.DeleteFunc(slices.Clone(scene.servers), func(c ingressServer) bool {
		switch {
		case class != nil:
			return !c.owns(class)
		case name == "":
			return !c.unclassed(c.program)
		}
		// Only Contour takes a spec.ingressClassName for which there is no IngressClass.
		byName := ingress.Annotations[classAnnotation] != "" || c.title == "Contour"
		return !byName || !mayEqual(c.setting(c.classFlag, c.class), name)
	})
}

// ingressBackends returns each Service and port once.
func ingressBackends(ingress *networkingv1.Ingress) (refs []backendRef) {
	seen := map[networkingv1.IngressServiceBackend]bool{}
	add := func(backend *networkingv1.IngressBackend, at ...any) {
		// With that port name, the AWS Load Balancer Controller takes the name for one of the annotations' actions.
		if backend == nil || backend.Service == nil || backend.Service.Port.Name == "use-annotation" || seen[*backend.Service] {
			return
		}
		service := *backend.Service
		seen[service] = true
		ref := backendRef{
			namespace: ingress.Namespace, name: service.Name, port: intstr.FromInt32(service.Port.Number),
			namePath: below(at, "service", "name"), portPath: below(at, "service", "port", "number"),
		}
		if service.Port.Name != "" {
			ref.port, ref.portPath = intstr.FromString(service.Port.Name), below(at, "service", "port", "name")
		}
		refs = append(refs, ref)
	}
	add(ingress.Spec.DefaultBackend, "spec", "defaultBackend")
	for i, r := range ingress.Spec.Rules {
		for j := 0; r.HTTP != nil && j < len(r.HTTP.Paths); j++ {
			add(&r.HTTP.Paths[j].Backend, "spec", "rules", i, "http", "paths", j, "backend")
		}
	}
	return refs
}
