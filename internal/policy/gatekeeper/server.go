package gatekeeper

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	regoschema "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
)

// server is the container that serves Gatekeeper's webhooks. The zero value is the linked release with its defaults.
type server struct {
	arguments []string
	// release is nil if the image's tag is no version.
	release *version.Version
}

func (e *Engine) webhookServer() (_ server, found bool) {
	deployments, _ := e.cluster.List(schema.GroupKind{Group: "apps", Kind: "Deployment"})
	namespace := e.namespace()
	for _, deployment := range deployments {
		if deployment.GetNamespace() != namespace {
			continue
		}
		containers, _, _ := unstructured.NestedSlice(deployment.Object, "spec", "template", "spec", "containers")
		for _, entry := range containers {
			container, _ := entry.(map[string]any)
			arguments, _, _ := unstructured.NestedStringSlice(container, "args")
			if slices.Contains(flagValues(arguments, "operation"), "webhook") {
				image, _ := container["image"].(string)
				return server{arguments, releaseOf(image)}, true
			}
		}
	}
	return server{}, false
}

// knownServer is webhookServer, looked for once.
func (e *Engine) knownServer() server {
	e.serverOnce.Do(func() { e.server, _ = e.webhookServer() })
	return e.server
}

func releaseOf(image string) *version.Version {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(path.Base(image), ":")
	// A vendor's build may have a numbering of its own.
	if release, err := version.ParseGeneric(tag); err == nil && release.Major() == 3 {
		return release
	}
	return nil
}

// enables reports whether a feature is on: by one of its flags, or else by default from a minor release on.
func (s server) enables(since uint, flags ...string) bool {
	enabled := s.release == nil || s.release.Minor() >= since
	for _, argument := range s.arguments {
		if name, value, assigns := strings.Cut(strings.TrimLeft(argument, "-"), "="); slices.Contains(flags, name) {
			parsed, _ := strconv.ParseBool(value)
			enabled = parsed || !assigns
		}
	}
	return enabled
}

func (s server) expands() bool { return s.enables(13, "enable-generator-resource-expansion") }

// engineFor returns the engine that the server evaluates a template with, or why it does not load the template.
func (s server) engineFor(t *template) (string, error) {
	if s.enables(17, "enable-k8s-native-validation", "experimental-enable-k8s-native-validation") && t.engine() != regoschema.Name {
		return t.engine(), nil
	}
	code := t.code(regoschema.Name)
	if code == nil {
		return regoschema.Name, nil
	}
	rego := fmt.Sprint(code.Source.Value)
	if !s.enables(0, "enable-referential-rules") && strings.Contains(rego, "data.inventory") {
		return "", errors.New("it reads the inventory, and Gatekeeper runs with --enable-referential-rules=false")
	}
	for _, builtin := range flagValues(s.arguments, "disable-opa-builtin") {
		if builtin = strings.Trim(builtin, "{}"); strings.Contains(rego, builtin+"(") {
			return "", fmt.Errorf("it calls %s, which Gatekeeper's --disable-opa-builtin forbids", builtin)
		}
	}
	return regoschema.Name, nil
}

func flagValues(arguments []string, flag string) []string {
	var values []string
	for i, argument := range arguments {
		name, value, joined := strings.Cut(strings.TrimLeft(argument, "-"), "=")
		if name == flag && joined {
			values = append(values, value)
		} else if name == flag && i+1 < len(arguments) {
			values = append(values, arguments[i+1])
		}
	}
	return values
}
