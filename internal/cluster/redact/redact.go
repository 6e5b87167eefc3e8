// Package redact takes the values that may be secret out of Kubernetes objects, and tells afterwards
// whether a policy would have read one.
package redact

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/credential"
)

// Marker stands for a Secret's value. Any other redacted value is Marker, a dash and a digest.
const Marker = "willrun-redacted"

// encodedMarker is how base64 of anything that starts with Marker starts.
var encodedMarker = encode(Marker)[:len(Marker)/3*4]

// Is reports whether a value, plain or in base64, was redacted.
func Is(value string) bool {
	return strings.Contains(value, Marker) || strings.HasPrefix(value, encodedMarker)
}

// Redactor replaces values with digests. With the same salt, the same value gives the same digest.
type Redactor struct {
	Salt string
}

// New returns a Redactor with a random salt.
func New() *Redactor { return &Redactor{Salt: rand.Text()} }

// Keep names values that are needed as they are. One that looks like a credential is still redacted.
type Keep struct {
	// Env reports whether an environment variable keeps its value. It may be nil.
	Env func(name string) bool
	// Data reports whether a key of this ConfigMap keeps its value. It may be nil.
	Data func(key string) bool
	// Verbatim marks a policy or a schema, whose text speaks of credentials without holding any.
	Verbatim bool
}

// Object redacts an object's content in place.
func (r *Redactor) Object(content map[string]any, keep Keep) {
	(&pass{Redactor: r, keep: keep}).object(content)
}

// Originals redacts content in place, and returns the original of each value that it put in.
func (r *Redactor) Originals(content map[string]any) map[string]string {
	p := &pass{Redactor: r, originals: map[string]string{}}
	p.object(content)
	return p.originals
}

// Restore puts known originals back, and reports whether there were any.
func Restore(content map[string]any, originals map[string]string) (changed bool) {
	visitStrings(nil, content, func(_ []string, value string) string {
		if original, known := originals[value]; known {
			changed = true
			return original
		}
		return value
	})
	return changed
}

// visitStrings replaces each string by what visit returns. The path holds keys only, no list indexes.
func visitStrings(path []string, value any, visit func(path []string, value string) string) any {
	switch value := value.(type) {
	case string:
		return visit(path, value)
	case []any:
		for i, item := range value {
			value[i] = visitStrings(path, item, visit)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = visitStrings(append(path, key), item, visit)
		}
	}
	return value
}

type pass struct {
	*Redactor
	keep      Keep
	originals map[string]string
	// custom means that the kind is not built in, so that any field may hold a credential.
	custom bool
}

// copyAnnotation matches the annotations in which kubectl, kapp, Rancher and others keep a copy of the object.
var copyAnnotation = regexp.MustCompile(`(?i)last-?applied|/(original|applied)(-|$)`)

func (p *pass) object(content map[string]any) {
	apiVersion, _ := content["apiVersion"].(string)
	group, _, grouped := strings.Cut(apiVersion, "/")
	p.custom = grouped && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
	metadata, _ := content["metadata"].(map[string]any)
	delete(metadata, "managedFields")
	for key, value := range content {
		entries, _ := value.(map[string]any)
		switch kind := content["kind"]; {
		case key == "metadata" && kind == "Secret" && !grouped:
			p.secretAnnotations(metadata)
		case (key == "data" || key == "stringData") && kind == "Secret" && !grouped:
			blank(entries, key == "data")
		case (key == "data" || key == "binaryData") && kind == "ConfigMap" && !grouped:
			p.configMapData(entries, key == "binaryData")
		case key == "metadata" || !p.keep.Verbatim:
			content[key] = p.value("", key, value)
		}
	}
}

func blank(entries map[string]any, encoded bool) {
	for key, value := range entries {
		if value == "" || value == nil {
			continue
		}
		entries[key] = Marker
		if encoded {
			entries[key] = encode(Marker)
		}
	}
}

// ownershipPrefixes start the annotations that say whose a Secret is. Others, such as OpenShift's, can hold its value.
var ownershipPrefixes = []string{
	"meta.helm.sh/", "helm.sh/", "kubernetes.io/service-account.", "argocd.argoproj.io/", "cert-manager.io/", "snapshot.willrun/",
}

func (p *pass) secretAnnotations(metadata map[string]any) {
	annotations, _ := metadata["annotations"].(map[string]any)
	for key := range annotations {
		if copyAnnotation.MatchString(key) {
			delete(annotations, key)
		} else if !slices.ContainsFunc(ownershipPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			annotations[key] = Marker
		}
	}
}

func (p *pass) configMapData(entries map[string]any, encoded bool) {
	for key, item := range entries {
		value, _ := item.(string)
		switch {
		case value == "":
		case encoded:
			entries[key] = p.remember(encode(p.digest(value)), value)
		case p.keep.Data == nil || !p.keep.Data(key) || credential.Is(key, value):
			entries[key] = p.replace(value)
		}
	}
}

// freeFormMaps are the fields of built-in kinds whose keys a user or a driver chooses.
var freeFormMaps = []string{"annotations", "parameters", "options", "volumeAttributes"}

// value redacts the value of the field key, whose own parent field is parent.
func (p *pass) value(parent, key string, value any) any {
	switch value := value.(type) {
	case string:
		return p.text(parent, key, value)
	case []any:
		if key == "args" || key == "command" {
			p.arguments(value)
		}
		for i, item := range value {
			value[i] = p.value(parent, key, item)
		}
	case map[string]any:
		if key == "annotations" {
			maps.DeleteFunc(value, func(key string, _ any) bool { return copyAnnotation.MatchString(key) })
		}
		p.namedValue(key, value)
		for childKey, child := range value {
			value[childKey] = p.value(key, childKey, child)
		}
	}
	return value
}

// envField matches env, and what custom resources call it: extraEnv, envVars.
var envField = regexp.MustCompile(`(?i)env(s|vars?|ironment)?$`)

// namedValue redacts an entry such as an environment variable or a probe's header.
func (p *pass) namedValue(list string, entry map[string]any) {
	value, _ := entry["value"].(string)
	name, named := entry["name"].(string)
	if !named || value == "" {
		return
	}
	if credential.Is(name, value) || envField.MatchString(list) && (p.keep.Env == nil || !p.keep.Env(name)) {
		entry["value"] = p.replace(value)
	}
}

func (p *pass) text(parent, key, value string) string {
	switch {
	case Is(value) || parent == "labels" || parent == "matchLabels" || parent == "nodeSelector":
		return value
	case key == "message" || key == "note":
		return Text(value)
	case p.custom || slices.Contains(freeFormMaps, parent):
		if credential.Is(key, value) {
			return p.replace(value)
		}
	case (strings.Contains(value, "://") || key == "path" && strings.Contains(value, "=")) && credential.In(value):
		return p.replace(value)
	}
	return value
}

func (p *pass) arguments(arguments []any) {
	words := make([]string, len(arguments))
	for i, item := range arguments {
		words[i], _ = item.(string)
	}
	for i, found := range credential.InArguments(words) {
		if name, assigns := strings.CutSuffix(words[i], "="+found); assigns && found != "" {
			arguments[i] = p.remember(name+"="+p.digest(found), words[i])
		} else if found != "" {
			arguments[i] = p.replace(words[i])
		}
	}
}

func (p *pass) replace(value string) string {
	if Is(value) {
		return value
	}
	return p.remember(p.digest(value), value)
}

func (p *pass) remember(redacted, original string) string {
	if p.originals != nil {
		p.originals[redacted] = original
	}
	return redacted
}

func (r *Redactor) digest(value string) string {
	mac := hmac.New(sha256.New, []byte(r.Salt))
	mac.Write([]byte(value))
	return Marker + "-" + hex.EncodeToString(mac.Sum(nil)[:8])
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
