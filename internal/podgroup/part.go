package podgroup

import (
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
)

// part is a place in a resource that may describe pods: its spec, a component below it, or an item of a list.
type part struct {
	node
	kind     string
	parent   *part
	children []*part

	// found holds each piece's fields, set or not.
	found map[*piece][]node
	// podSpec is a pod's whole spec, and template what holds it. Neither need be set.
	podSpec, template node
	// count has no path if the part has no field for one.
	count  node
	claims []claim
	// flat is where cpu and memory stand by themselves.
	flat node
	// perNode is set for a DaemonSet. With hasSelector the operator takes the template as Kubernetes' own controllers do.
	perNode, hasSelector bool
	// choosesImage is set if the operator has a field from which it makes a container of its own.
	choosesImage bool
	// unread are the fields that shape pods in a way that is not followed.
	unread []node
}

func newPart(n node, kind string, parent *part) *part {
	p := &part{node: n, kind: kind, parent: parent, found: map[*piece][]node{}}
	p.collect(n, node{})
	return p
}

// collect takes what a field and its wrappers say of the part's pods.
func (p *part) collect(n, holder node) {
	if isPodSpec(n, holder) {
		p.collectPodSpec(n, holder)
		return
	}
	if n.schema == nil && (isPodTemplate(n.key()) && !n.sets("tolerations", "nodeSelector", "affinity") || n.sets("spec")) &&
		isPodSpec(n.child("spec"), n) {
		p.collectPodSpec(n.child("spec"), n)
		return
	}
	p.noteShape(n)
	for _, key := range n.keys() {
		if !slices.Contains(foreignKeys, key) {
			p.take(n.child(key), n)
		}
	}
}

// isPodSpec tells a pod's spec from a component that has a list of containers among its settings.
func isPodSpec(n, holder node) bool {
	key := n.key()
	isNamed := key == "spec" || key == "pod" || key == "template" || hasWord(key, "pod") && hasWord(key, "spec", "template")
	if !isNamed || !n.isA("object") || n.has(countKeys...) || n.has("image", "version", "template", "container") {
		return false
	}
	return n.has("containers") && n.child("containers").isA("array") ||
		n.schema == nil && key == "spec" && (isPodTemplate(holder.key()) || holder.key() == "template" && n.sets("initContainers"))
}

func (p *part) collectPodSpec(n, holder node) {
	if p.podSpec.isSet() && n.isSet() {
		// A second template, such as a worker's beside a leader's, is for other pods.
		if len(holder.path) > len(p.path) {
			p.addChild(holder)
		} else {
			p.unread = append(p.unread, n)
		}
		return
	}
	if p.podSpec.path == nil || n.isSet() {
		p.podSpec, p.template = n, holder
	}
	for _, piece := range []*piece{tolerations, nodeSelector, nodeAffinity} {
		if field := n.child(keysOf(piece)...); !field.isSet() && (n.schema == nil || n.declares(keysOf(piece)[0])) {
			p.found[piece] = append(p.found[piece], field)
		}
	}
}

func keysOf(p *piece) (keys []string) {
	for _, key := range p.at {
		keys = append(keys, key.(string))
	}
	return keys
}

func (p *part) noteShape(n node) {
	if !n.isSet() {
		return
	}
	for _, key := range countKeys {
		if field := n.child(key); n.has(key) && field.isA("integer") && (p.count.path == nil || field.isSet() && !p.count.isSet()) {
			p.count = field
		}
	}
	if own, has := claimOf(n, ownClassKeys, ownSizeKeys); has && !needsNoClaim(n) {
		p.claims = append(p.claims, own)
	}
	isDaemon := func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "daemonset") }
	p.perNode = p.perNode || isDaemon(n.key()) || slices.ContainsFunc([]string{"mode", "kind", "type", "workloadType"},
		func(key string) bool { return isDaemon(n.child(key).text()) })
	p.hasSelector = p.hasSelector || n.child("selector").sets("matchLabels", "matchExpressions") && n.sets("template")
	p.choosesImage = p.choosesImage || n.has("image", "version", "imageName", "serverImage", "serverVersion", "containerImage", "baseImage")
	if n.has("tolerations", "nodeSelector") && len(flatRequests(n)) > 0 {
		p.flat = n
	}
}

// take looks at one field.
func (p *part) take(n, holder node) {
	key := n.key()
	if (key == "resources" || key == "resource") && !n.has("limits", "requests") && len(flatRequests(n)) > 0 {
		p.flat = n
		return
	}
	piece := pieceOf(n)
	switch {
	case piece != nil && n.isSet() && !decodes(n.value, piece.goType):
		p.unread = append(p.unread, n)
	case piece != nil:
		p.found[piece] = append(p.found[piece], n)
	case !n.isSet():
		if wraps(key, p.kind) && n.isA("object") && (n.schema != nil || isPodTemplate(key)) {
			p.collect(n, holder)
		}
	case n.isOff() || n.schema == nil && isSettings(key) || isOtherObject(n) && !isStorage(key):
	case strings.HasSuffix(key, "Tolerations") && len(n.items()) > 0:
		p.unread = append(p.unread, n)
	case isStorage(key) && !n.has("tolerations", "nodeSelector", "podTemplate", "replicas", "replicaCount"):
		p.claims = append(p.claims, claimsIn(n)...)
	case n.isA("object") && (wraps(key, p.kind) || isPodSpec(n, holder) && key == "spec"):
		p.collect(n, holder)
	case n.isA("object"):
		p.addChild(n)
	default:
		for _, item := range n.items() {
			if item.isA("object") && item.isSet() && !item.isOff() && !isOtherObject(item) {
				p.addChild(item)
			}
		}
	}
}

// isOtherObject reports whether a field holds a whole object, which may be meant for any place and time.
func isOtherObject(n node) bool {
	kind := n.child("kind").text()
	return n.sets("apiVersion") && kind != "" && kind != "Pod" && kind != "PersistentVolumeClaim"
}

func (p *part) addChild(n node) {
	if n.isDefault {
		return
	}
	child := newPart(n, p.kind, p)
	// It is an entry such as resources.monitor, or a field such as monitorResources.
	isAmounts := n.sets("requests", "limits") && hasWord(p.key()+" "+n.key(), "resources")
	if isAmounts && isRequirements(n) && decodes(n.value, resources.goType) {
		child.found[resources] = []node{n}
	}
	p.children = append(p.children, child)
}

// set returns the first of a piece's fields that has a value.
func (p *part) set(piece *piece) (node, bool) {
	at := slices.IndexFunc(p.found[piece], func(n node) bool { return !manifest.IsEmpty(n.value) })
	if at < 0 {
		return node{}, false
	}
	return p.found[piece][at], true
}

func (p *part) hasField(pieces ...*piece) bool {
	return slices.ContainsFunc(pieces, func(piece *piece) bool { return len(p.found[piece]) > 0 })
}

func (p *part) hasCount() bool { return p.count.path != nil }

func (p *part) setsResources() bool {
	n, isSet := p.set(resources)
	return isSet && n.isWritten() || p.flat.isSet()
}

// shapesPods reports whether the user has written anything there that bears on pods.
func (p *part) shapesPods() bool {
	isWritten := func(piece *piece) bool { n, isSet := p.set(piece); return isSet && n.isWritten() && piece != image }
	return p.count.isWritten() || p.podSpec.isSet() || p.flat.isSet() || len(p.claims) > 0 || p.sets("container") ||
		slices.ContainsFunc(pieces, isWritten)
}

// describesPods reports whether the part has the fields of something that runs. One alone may be a setting of anything.
func (p *part) describesPods() bool {
	places, sizes := p.hasField(tolerations, nodeSelector, nodeAffinity), p.hasField(resources) || p.flat.isSet()
	switch {
	case p.podSpec.path != nil:
		return true
	case p.hasCount():
		return places || sizes || p.hasField(image) || len(p.claims) > 0 && p.schema == nil
	case places:
		return sizes || p.hasField(image, containers, podContext) || p.hasField(tolerations) && p.hasField(nodeSelector, nodeAffinity)
	}
	_, hasImage := p.set(image)
	return p.parent == nil && sizes && p.choosesImage || hasImage && p.sets("container")
}

// isShared reports whether the part holds what is common to the components below it, and has no pods of its own.
func (p *part) isShared() bool {
	return !p.hasCount() && !p.setsResources() && !p.isWhole() && p.hasComponents()
}

func (p *part) hasComponents() bool {
	return slices.ContainsFunc(p.children, func(child *part) bool {
		if !child.describesPods() {
			return child.hasComponents()
		}
		return child.shapesPods() && (child.hasCount() || child.podSpec.isSet() || child.sets("container"))
	})
}

// isWhole reports whether the part has a template to which the operator need add no container.
func (p *part) isWhole() bool {
	list := p.podSpec.child("containers").items()
	if len(list) == 0 || slices.ContainsFunc(list, func(container node) bool { return container.child("image").text() == "" }) {
		return false
	}
	for above := p; above != nil; above = above.parent {
		if above.choosesImage {
			return false
		}
	}
	return !hasWord(p.podSpec.path.String(), "override", "overrides", "unsupported")
}
