package podgroup

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
)

// claim is storage that each pod of a group gets.
type claim struct {
	at node
	// name is what the resource calls it, or "".
	name string
	// spec is set where the resource has a claim's whole spec.
	spec node
	// class and size have no path where the resource has no field for them.
	class, size node
}

var (
	claimSpecType = reflect.TypeFor[corev1.PersistentVolumeClaimSpec]()

	ownClassKeys = []string{"storageClassName", "storageClass", "storageClassname"}
	ownSizeKeys  = []string{"storageSize", "volumeSize", "diskSize", "pvcSize", "storageRequest", "requestedStorage", "storage"}
	// Below a key that speaks of storage, these are enough.
	classKeys = slices.Concat(ownClassKeys, []string{"class", "className"})
	sizeKeys  = slices.Concat(ownSizeKeys, []string{"size", "capacity"})
)

// claimsIn returns the claims in a field that speaks of storage.
func claimsIn(n node) (claims []claim) {
	for _, item := range n.items() {
		claims = append(claims, claimsIn(item)...)
	}
	if len(n.entries()) == 0 || n.isOff() || needsNoClaim(n) {
		return claims
	}
	if whole, isWhole := wholeClaim(n); isWhole {
		return []claim{whole}
	}
	own, hasOwn := claimOf(n, classKeys, sizeKeys)
	for _, key := range n.keys() {
		if key != "emptyDir" && key != "ephemeral" && n.sets(key) {
			claims = append(claims, claimsIn(n.child(key))...)
		}
	}
	if !hasOwn {
		return claims
	}
	// A size and a class beside a template complete it.
	at := slices.IndexFunc(claims, func(c claim) bool { return c.spec.isSet() && len(c.at.path) == len(n.path)+1 })
	if at < 0 {
		return append(claims, own)
	}
	if own.class.isSet() {
		claims[at].class = own.class
	}
	if own.size.isSet() {
		claims[at].size = own.size
	}
	return claims
}

// needsNoClaim reports whether storage is in a bucket, on the node, or in a claim that exists.
func needsNoClaim(n node) bool {
	kind := strings.ToLower(n.child("type").text())
	return slices.Contains([]string{"ephemeral", "emptydir", "hostpath", "memory", "s3", "gcs", "azure"}, kind) ||
		n.child("ephemeral").value == true || n.sets("emptyDir", "hostPath") && !n.isDefault ||
		n.has("bucket", "bucketName", "region") || n.child("existingClaim").text() != "" || n.child("claimName").text() != ""
}

// wholeClaim reads a claim, a template of one, or the spec of one.
func wholeClaim(n node) (claim, bool) {
	c := claim{at: n, name: cmp.Or(n.child("metadata", "name").text(), n.child("name").text()), spec: n}
	if n.sets("spec") {
		c.spec = n.child("spec")
	}
	c.class, c.size = c.spec.child("storageClassName"), c.spec.child("resources", "requests", "storage")
	isSpec := c.size.isSet() || c.class.isSet() && c.spec.declares("volumeMode") && c.spec.declares("resources") && !c.spec.has(sizeKeys...)
	return c, isSpec && decodes(c.spec.value, claimSpecType) && !hasVariable(c.spec.value)
}

// claimOf reads a size and a class that stand side by side.
func claimOf(n node, classKeys, sizeKeys []string) (claim, bool) {
	c := claim{at: n, name: n.child("name").text()}
	for _, key := range slices.Backward(classKeys) {
		if field := n.child(key); n.has(key) && field.isA("string") && !c.class.isSet() {
			c.class = field
		}
	}
	for _, key := range sizeKeys {
		text := n.child(key).text()
		if _, err := resource.ParseQuantity(text); err == nil && strings.Trim(text, "0123456789") != "" && !c.size.isSet() {
			c.size = n.child(key)
		}
	}
	if c.class.path == nil && n.schema != nil || c.class.text() != "" && len(validation.IsDNS1123Subdomain(c.class.text())) > 0 {
		return c, false // It is the size of something else, or a cloud's class of object storage.
	}
	return c, c.size.isSet() || c.class.isWritten() && c.class.text() != ""
}

// content returns the claim as a StatefulSet's template.
func (c claim) content(name string) map[string]any {
	spec := convert[corev1.PersistentVolumeClaimSpec](c.spec.value)
	if class := c.class.text(); class != "" {
		spec.StorageClassName = &class
	}
	if len(spec.AccessModes) == 0 {
		spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	size := convert[resource.Quantity](c.size.value)
	if size.Sign() <= 0 {
		size = resource.MustParse("1Gi")
	}
	spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
	return map[string]any{"metadata": map[string]any{"name": name}, "spec": convert[any](spec)}
}
