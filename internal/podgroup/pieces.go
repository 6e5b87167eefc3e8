package podgroup

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/yamledit"
)

// piece is a field of a pod that a resource may have under a key of its own.
type piece struct {
	// at is its path in a pod's spec, or with inContainer in the main container.
	at          yamledit.Path
	inContainer bool
	keys        []string
	goType      reflect.Type
	// fits tells it from other fields of the same name.
	fits func(node) bool
}

func of[T any](at string, fits func(node) bool, keys ...string) *piece {
	p := &piece{keys: keys, goType: reflect.TypeFor[T](), fits: fits}
	at, p.inContainer = strings.CutPrefix(at, "container.")
	for key := range strings.SplitSeq(at, ".") {
		p.at = p.at.To(key)
	}
	if keys == nil {
		p.keys = []string{p.at[len(p.at)-1].(string)}
	}
	return p
}

var (
	tolerations     = of[[]corev1.Toleration]("tolerations", listWith("key", "operator", "effect"))
	nodeSelector    = of[map[string]string]("nodeSelector", isLabels, "nodeSelector", "nodeSelectorLabels")
	nodeAffinity    = of[corev1.NodeAffinity]("affinity.nodeAffinity", isAffinity)
	account         = of[string]("serviceAccountName", is("string"), "serviceAccountName", "serviceAccount")
	podContext      = of[corev1.PodSecurityContext]("securityContext", isPodContext)
	securityContext = of[corev1.SecurityContext]("container.securityContext", isContainerContext)
	image           = of[string]("container.image", is("string"), "image", "imageName", "dockerImage")
	resources       = of[corev1.ResourceRequirements]("container.resources", isRequirements,
		"resources", "resourceRequirements", "computeResources")
	containers = of[[]corev1.Container]("containers", listWith("image", "resources", "securityContext"),
		"containers", "sidecars", "sidecarContainers")

	// pieces has containers first, since other pieces go into one of them.
	pieces = []*piece{
		containers, tolerations, nodeSelector, nodeAffinity, account, podContext, securityContext, image, resources,
		of[corev1.PodAffinity]("affinity.podAffinity", isAffinity),
		of[corev1.PodAntiAffinity]("affinity.podAntiAffinity", isAffinity),
		of[[]corev1.TopologySpreadConstraint]("topologySpreadConstraints", listWith("topologyKey")),
		of[string]("priorityClassName", is("string"), "priorityClassName", "priorityClass"),
		of[string]("runtimeClassName", is("string")),
		of[string]("schedulerName", is("string")),
		of[bool]("hostNetwork", is("boolean")), of[bool]("hostPID", is("boolean")), of[bool]("hostIPC", is("boolean")),
		of[[]corev1.LocalObjectReference]("imagePullSecrets", listWith("name")),
		of[[]corev1.Container]("initContainers", listWith("image", "resources", "securityContext")),
		of[[]corev1.Volume]("volumes", listWith("hostPath", "emptyDir", "configMap", "secret", "persistentVolumeClaim", "csi", "nfs")),
	}
)

// prefixes may stand before a piece's key, as in podPriorityClassName, without making it another component's.
var prefixes = []string{"pod", "container", "additional", "extra", "node"}

// pieceOf returns the piece that a field holds, or nil.
func pieceOf(n node) *piece {
	key := n.key()
	spellings := []string{key}
	for _, prefix := range prefixes {
		if rest, found := strings.CutPrefix(key, prefix); found && rest != "" {
			spellings = append(spellings, strings.ToLower(rest[:1])+rest[1:])
		}
	}
	for _, p := range pieces {
		if slices.ContainsFunc(spellings, func(spelling string) bool { return slices.Contains(p.keys, spelling) }) && p.fits(n) {
			return p
		}
	}
	return nil
}

func is(kind string) func(node) bool { return func(n node) bool { return n.isA(kind) } }

// listWith fits a list whose items have one of some keys.
func listWith(keys ...string) func(node) bool {
	return func(n node) bool {
		if items := n.items(); len(items) > 0 {
			return slices.ContainsFunc(items, func(item node) bool { return item.has(keys...) })
		}
		if !n.isA("array") || n.schema == nil || n.schema.Items == nil {
			return n.isA("array")
		}
		item := node{schema: unlessOpen(n.schema.Items.Schema)}
		return item.schema == nil || item.declares(keys...)
	}
}

func isLabels(n node) bool {
	return n.isA("object") && !n.has("matchLabels", "matchExpressions", "nodeSelectorTerms")
}

func isAffinity(n node) bool {
	return n.isA("object") && (n.schema == nil && len(n.entries()) == 0 ||
		n.has("requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"))
}

func isRequirements(n node) bool {
	return n.isA("object") && (n.has("limits", "requests") || n.schema == nil && len(n.entries()) == 0) &&
		!n.child("requests").sets("storage")
}

func isContainerContext(n node) bool {
	key := n.key()
	own := n.has("capabilities", "privileged", "allowPrivilegeEscalation", "readOnlyRootFilesystem")
	return n.isA("object") && !hasWord(key, "pod") && (hasWord(key, "container") || own)
}

func isPodContext(n node) bool { return n.isA("object") && !isContainerContext(n) }

var javaSize = regexp.MustCompile(`^(\d+) ?([kmgtKMGT])[bB]?$`)

// flatRequests reads cpu and memory that stand by themselves, as the operators of Java programs take them. There 512m is 512Mi.
func flatRequests(n node) map[string]any {
	requests := map[string]any{}
	for name, keys := range map[string][]string{"cpu": {"coreRequest", "cpu", "cores"}, "memory": {"memory"}} {
		at := slices.IndexFunc(keys, func(key string) bool { return n.sets(key) })
		if at < 0 {
			continue
		}
		amount := n.child(keys[at]).value
		text, isText := amount.(string)
		if parts := javaSize.FindStringSubmatch(text); name == "memory" && parts != nil {
			amount = parts[1] + strings.ToUpper(parts[2]) + "i"
		}
		// A bare number of memory has a unit that only the operator knows.
		if (name == "cpu" || isText && strings.Trim(text, "0123456789") != "") && decodes(amount, reflect.TypeFor[resource.Quantity]()) {
			requests[name] = amount
		}
	}
	return requests
}
