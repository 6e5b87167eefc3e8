package podgroup

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/yamledit"
)

// Group is a set of like pods.
type Group struct {
	// Path leads to the part of the resource that describes it.
	Path  yamledit.Path
	Basis finding.Basis
	Count int
	// Doubt says why the operator may make no such pods, or is "".
	Doubt string
	// IsMinor marks requests or claims that may be a sidecar's or a task's. They are judged alone, and count as no pods.
	IsMinor bool

	resource *Resource
	part     *part
	// template has only what the resource says, and a main container.
	template any
	claims   []claim
	// links say where each field of the stand-in workload is in the resource.
	links []link
	// main is the index of the container that gets the pieces, or -1.
	main int
	// borrowsTolerations is set if it has no field for them, and so has all that the resource sets.
	borrowsTolerations bool
	// updates names the installed StatefulSet that is judged in the place of a stand-in, or is "".
	updates string
}

// What a stand-in has where the operator decides.
const (
	mainContainer = "main"
	unknownImage  = "operator.invalid/chosen-by-the-operator:1"
)

func newGroup(r *Resource, p *part, isMinor bool) *Group {
	g := &Group{Path: p.path, Basis: finding.OnFields, Count: 1, IsMinor: isMinor, resource: r, part: p, claims: p.claims, main: -1}
	if count, isNumber := p.count.value.(int64); isNumber && !isMinor {
		g.Count = int(min(max(count, 0), limit.Replicas))
		g.link(yamledit.Path{"spec", "replicas"}, p.count)
	}
	if r.root.isOff() {
		g.Count = 0
	}
	sources := g.sources()
	if at := slices.IndexFunc(sources, func(source *part) bool { return source.podSpec.isSet() }); at >= 0 && !isMinor {
		g.takePodSpec(sources[at])
	}
	for _, piece := range pieces {
		g.takePiece(piece, sources)
	}
	if len(g.containers()) == 0 {
		g.mainPath()
	}
	g.takeFlat()
	g.takeTolerations(sources)
	g.linkClaims()
	return g
}

// sources are the part and those above it whose settings it takes, the nearest first.
func (g *Group) sources() []*part {
	sources := []*part{g.part}
	for above := g.part.parent; above != nil; above = above.parent {
		if g.IsMinor || !above.hasCount() {
			sources = append(sources, above)
		}
	}
	return sources
}

func (g *Group) put(at yamledit.Path, value any) {
	if changed, err := yamledit.Set(at, value).On(g.template); err == nil {
		g.template = changed
	}
}

func (g *Group) get(at ...any) any {
	value, _ := yamledit.Path(at).In(g.template)
	return value
}

func (g *Group) containers() []any {
	list, _ := g.get("spec", "containers").([]any)
	return list
}

var podSpecType = reflect.TypeFor[corev1.PodSpec]()

func (g *Group) takePodSpec(from *part) {
	isWhole := from.isWhole()
	for _, key := range slices.Sorted(maps.Keys(from.podSpec.entries())) {
		field := from.podSpec.child(key)
		isList := key == "containers" || key == "initContainers" || key == "volumes"
		if !decodes(map[string]any{key: field.value}, podSpecType) || !isList && hasVariable(field.value) {
			from.unread, isWhole = append(from.unread, field), false
		} else if field.isSet() {
			g.put(yamledit.Path{"spec", key}, field.value)
		}
	}
	g.link(inTemplate("spec"), from.podSpec)
	if metadata := from.template.child("metadata"); from.podSpec.key() == "spec" && len(from.template.path) > 0 {
		for _, key := range []string{"labels", "annotations"} {
			if field := metadata.child(key); field.isSet() && decodes(field.value, nodeSelector.goType) && !hasVariable(field.value) {
				g.put(yamledit.Path{"metadata", key}, field.value)
			}
		}
		g.link(inTemplate("metadata"), metadata)
	}
	if isWhole {
		g.Basis = finding.OnTemplate
	}
}

// takePiece takes the nearest field that is set, and else notes where the user could set one.
func (g *Group) takePiece(piece *piece, sources []*part) {
	if piece == tolerations || g.Basis == finding.OnTemplate && (piece.inContainer || piece == containers) {
		return
	}
	if piece.inContainer && g.IsMinor || piece == resources {
		sources = sources[:1]
	} else if g.IsMinor && piece != nodeSelector && piece != nodeAffinity {
		return
	}
	at := yamledit.Path{"spec"}.To(piece.at...)
	if !piece.inContainer && !manifest.IsEmpty(g.get(at...)) {
		return
	}
	for _, source := range sources {
		n, isSet := source.set(piece)
		if !isSet || piece != containers && piece.at[0] != "initContainers" && hasVariable(n.value) {
			continue
		}
		if piece.inContainer {
			at = g.mainPath().To(piece.at...)
		}
		g.put(at, n.value)
		g.link(inTemplate(at...), n)
		if piece == containers && g.part.hasField(image, resources) && !slices.ContainsFunc(g.containers(), lacksImage) {
			g.mainPath()
		}
		return
	}
	if field, exists := freeField(piece, sources); exists && !piece.inContainer && piece != containers {
		g.link(inTemplate(at...), field)
	} else if exists && piece.inContainer && (g.main >= 0 || len(g.containers()) == 0) {
		g.link(inTemplate(g.mainPath().To(piece.at...)...), field)
	}
}

// freeField returns the field of a piece that takes the fewest new keys to set.
func freeField(piece *piece, sources []*part) (node, bool) {
	for _, source := range sources {
		cost := func(n node) int {
			written := len(n.path)
			for _, exists := n.path[1:written].In(source.resourceSpec()); !exists; _, exists = n.path[1:written].In(source.resourceSpec()) {
				written--
			}
			return len(n.path) - 2*written
		}
		if fields := source.found[piece]; len(fields) > 0 {
			return slices.MinFunc(fields, func(a, b node) int { return cost(a) - cost(b) }), true
		}
	}
	return node{}, false
}

func (p *part) resourceSpec() any {
	for p.parent != nil {
		p = p.parent
	}
	return p.value
}

func lacksImage(container any) bool { return node{value: container}.child("image").text() == "" }

// mainPath leads to the operator's own container. One that the user lists without an image is a patch of it.
func (g *Group) mainPath() yamledit.Path {
	if g.main < 0 {
		g.main = slices.IndexFunc(g.containers(), lacksImage)
	}
	if g.main < 0 {
		g.main = len(g.containers())
		g.put(yamledit.Path{"spec", "containers"}, append(slices.Clone(g.containers()), map[string]any{"name": mainContainer}))
		g.links = append(g.links, link{pod: inTemplate("spec", "containers", g.main), isOperators: true})
	}
	return yamledit.Path{"spec", "containers", g.main}
}

func (g *Group) takeFlat() {
	if _, hasResources := g.part.set(resources); hasResources || !g.part.flat.isSet() || g.Basis == finding.OnTemplate {
		return
	}
	at := g.mainPath().To("resources")
	g.put(at, map[string]any{"requests": flatRequests(g.part.flat)})
	g.links = append(g.links, link{pod: inTemplate(at...), field: g.part.flat.path, isSet: true, isOperators: true})
}

// takeTolerations adds up all that may apply, so that no taint is held against pods that may tolerate it.
func (g *Group) takeTolerations(sources []*part) {
	var all []any
	var field node
	for _, source := range sources {
		all = slices.Concat(all, source.tolerations())
		if n, isSet := source.set(tolerations); isSet && field.path == nil {
			field = n
		} else if n := source.podSpec.child("tolerations"); n.isSet() && field.path == nil {
			field = n
		}
	}
	if field.path == nil {
		field, _ = freeField(tolerations, sources)
	}
	if g.borrowsTolerations = field.path == nil || g.IsMinor; g.borrowsTolerations {
		anyPart(g.resource.root, func(p *part) bool { all = slices.Concat(all, p.tolerations()); return false })
	} else {
		g.link(inTemplate("spec", "tolerations"), field)
	}
	if hasVariable(all) {
		all = []any{map[string]any{"operator": string(corev1.TolerationOpExists)}}
	}
	if len(all) > 0 && decodes(all, tolerations.goType) {
		g.put(yamledit.Path{"spec", "tolerations"}, all)
	}
}

func (g *Group) linkClaims() {
	for i, c := range g.claims {
		spec := yamledit.Path{"spec", "volumeClaimTemplates", i, "spec"}
		g.link(spec.To("storageClassName"), c.class)
		g.link(spec.To("resources", "requests", "storage"), c.size)
	}
}

// claimName is the one that the user's mounts know, if it can be.
func (g *Group) claimName(i int) string {
	name := g.claims[i].name
	if len(validation.IsDNS1123Label(name)) > 0 || slices.ContainsFunc(g.claims[:i], func(c claim) bool { return c.name == name }) {
		return fmt.Sprintf("claim%d", i)
	}
	return name
}

// kind is that of the built-in workload that stands in for the group.
func (g *Group) kind() string {
	switch {
	case !g.IsMinor && (g.part.perNode || g.resource.object.GetKind() == "DaemonSet") && g.Count > 0:
		return "DaemonSet"
	case len(g.claims) > 0:
		return "StatefulSet"
	case g.Finishes():
		return "Job"
	}
	return "Deployment"
}

// Finishes reports whether its pods end by themselves, and so take no room for long.
func (g *Group) Finishes() bool {
	policy, _ := g.get("spec", "restartPolicy").(string)
	return policy == "Never" || policy == "OnFailure" || policy == "" && endsByItself(g.resource.object.GetKind())
}

// Name is the stand-in workload's, in a namespace. No two groups have the same.
func (g *Group) Name(namespace string) finding.Object {
	object := g.resource.object
	name := strings.Join(wordsOf(cmp.Or(object.GetName(), object.GetGenerateName())), "-")
	index := slices.Index(g.resource.Groups, g)
	name = fmt.Sprintf("%s-%s", strings.TrimRight(name[:min(len(name), 30)], "-"), digest(object.GetKind(), object.GetName(), index))
	return finding.Object{Kind: g.kind(), Namespace: namespace, Name: strings.TrimLeft(name, "-")}
}

// Content returns the stand-in workload with only what the resource says, as `fix` needs it.
func (g *Group) Content(namespace string) map[string]any {
	name := g.Name(namespace)
	var claims []any
	for i, c := range g.claims {
		claims = append(claims, c.content(g.claimName(i)))
	}
	return map[string]any{
		"apiVersion": cmp.Or(map[string]string{"Job": "batch/v1"}[name.Kind], "apps/v1"), "kind": name.Kind,
		"metadata": map[string]any{"name": name.Name, "namespace": namespace},
		"spec":     map[string]any{"replicas": g.Count, "template": g.template, "volumeClaimTemplates": claims},
	}
}
