package draft

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// Request says what to draft a profile from.
type Request struct {
	// Kind is that of the custom resources. Namespace narrows them, unless it is "".
	Kind, Namespace string
	// Image is the operator's, or "" to look for it.
	Image string
}

// Profile returns the text of a draft.
func Profile(ctx context.Context, c *cluster.Cluster, request Request) (string, error) {
	api, err := kindNamed(c, request.Kind)
	if err != nil {
		return "", err
	}
	resources := c.List(api.GroupKind(), request.Namespace)
	if len(resources) == 0 {
		return "", fmt.Errorf("%s; create one, and wait until its operator has made its pods",
			cmp.Or(c.Unlisted(api.GroupKind(), request.Namespace), "there is no "+api.Kind))
	}
	roles, err := rolesOf(c, resources)
	if err != nil {
		return "", err
	} else if len(roles) == 0 {
		return "", fmt.Errorf("no workload or pod names a %s in its ownerReferences; wait until the operator has made them, "+
			"and put them into the snapshot if you use one", api.Kind)
	}
	image := profile.ImageName(request.Image)
	if request.Image == "" {
		if image, err = operatorImage(ctx, c, api, resources[0].GetNamespace()); err != nil {
			return "", err
		}
	}
	name := strings.ToLower(api.Kind + "." + api.Group)
	d := &document{}
	d.comment(0, "A draft. Save it, read each note, and then run: willrun profiles compare "+name+" --profiles FILE")
	d.comment(0, "It is best made from two resources: one that sets nothing, and one that sets every field about pods.")
	d.field(0, "apiVersion", profile.APIVersion)
	d.field(0, "kind", profile.OperatorKind)
	d.field(0, "name", name)
	d.field(0, "summary", "The pods of each "+api.Kind+".")
	d.field(0, "sources", map[string]any{"cluster": "what the operator made for " + prose.Count(len(resources), "resource")})
	d.line(0, "detect:")
	d.field(1, "image", regexp.QuoteMeta(image))
	d.field(0, "group", api.Group)
	writeMakes(d, c, api, resources)
	d.line(0, "pods:")
	for _, r := range roles {
		writePods(d, api, newFinder(r), schemaOf(c, api), len(roles) == 1)
	}
	return d.String(), nil
}

func schemaOf(c *cluster.Cluster, api kube.API) *apiextensionsv1.JSONSchemaProps {
	if definition := c.Definition(api.GroupKind()); definition != nil {
		for _, version := range definition.Spec.Versions {
			if version.Storage && version.Schema != nil {
				return version.Schema.OpenAPIV3Schema
			}
		}
	}
	return nil
}

// writeMakes lists the accounts and Services that every resource owns. Secrets are not read.
func writeMakes(d *document, c *cluster.Cluster, api kube.API, resources []kube.Object) {
	heading := "makes:"
	for _, kind := range []string{"ServiceAccount", "Service"} {
		owned := ownedBy(c, resources, func(c *cluster.Cluster, namespace string) []kube.Object {
			return c.List(schema.GroupKind{Kind: kind}, namespace)
		})
		var names []any
		counts := map[string]int{}
		for _, resource := range resources {
			for _, object := range owned[resource] {
				name := replaceWord(object.GetName(), resource.GetName(), ownName)
				if counts[name]++; counts[name] == 1 && (kind == "ServiceAccount" || name != object.GetName()) {
					names = append(names, name)
				}
			}
		}
		if names == nil {
			continue
		} else if heading != "" {
			d.line(0, heading)
		}
		heading = ""
		d.line(1, fmt.Sprintf("- {from: %s, kind: %s, name: %s, source: cluster}", api.Kind, kind, flow(names)))
	}
}

func writePods(d *document, api kube.API, f *finder, crd *apiextensionsv1.JSONSchemaProps, isOnly bool) {
	column := func(keys ...string) (values []any) {
		for _, s := range f.samples {
			var value any = s.shape
			for _, key := range keys {
				entries, _ := value.(map[string]any)
				value = entries[key]
			}
			values = append(values, value)
		}
		return values
	}
	replicas := f.explain("spec.replicas", "replicas", column("replicas"))
	metadata, _ := f.explainMap("template.metadata", column("template", "metadata")).(map[string]any)
	pod, _ := f.explainMap("pod", column("template", "spec")).(map[string]any)
	claims, _ := f.explain("claims", "claims", column("claims")).([]any)
	containers, _ := pod["containers"].([]any)
	f.guess(crd, isOnly, nameOf(append(containers, nil)[0]), nameOf(append(claims, nil)[0]))

	label := strings.Trim(strings.NewReplacer(ownName, "", ownNumber, "").Replace(f.name), "-")
	d.line(1, "- name: "+flow(strings.ToLower(strings.TrimSuffix(f.kind+"-"+label, "-"))))
	d.field(2, "for", api.Kind)
	d.line(2, "doubt: its profile is a draft # Remove this line once you trust the profile. Until then, errors are warnings.")
	if strings.Contains(f.name, ownNumber) {
		d.field(2, "count", f.count())
	}
	if len(f.varying) > 0 {
		d.comment(2, "These differ between the resources, and no field explains them. They are as the plainest resource has them:")
	}
	for _, target := range f.varying {
		d.comment(2, "  "+f.spelled(target, claims))
	}
	d.field(2, "object", f.object(replicas, metadata, pod, claims))
	for _, how := range []string{"copy", "add", "patch"} {
		links := slices.DeleteFunc(slices.Clone(f.links), func(l link) bool { return l.how != how })
		if len(links) > 0 {
			d.line(2, how+":")
		}
		for _, l := range links {
			text := f.spelled(l.target, claims) + ": " + l.source
			if l.guessed {
				text += " # A guess from the CRD: no resource sets it."
			}
			d.line(3, text)
		}
	}
	d.field(2, "source", "cluster")
}

// count returns the field that says how many numbered Pods there are, or else their number.
func (f *finder) count() any {
	var counts []any
	for _, s := range f.samples {
		counts = append(counts, s.pods)
	}
	// An operator may make them one after the other.
	atMost := func(made, given any) bool {
		wanted, isNumber := given.(int64)
		return isNumber && made.(int64) <= wanted
	}
	if source := cmp.Or(f.find("replicas", counts, same), f.find("replicas", counts, atMost)); source != "" {
		return "<" + source + "|1>"
	}
	return counts[0]
}

// spelled gives a claim's field as it is in the object.
func (f *finder) spelled(target string, claims []any) string {
	for i, claim := range claims {
		target = strings.Replace(target, "claims[name="+nameOf(claim)+"]", fmt.Sprintf("claims[%d]", i), 1)
	}
	if rest, isClaim := strings.CutPrefix(target, "claims"); isClaim && f.kind == "StatefulSet" {
		return "spec.volumeClaimTemplates" + rest
	}
	return target
}

func (f *finder) object(replicas any, metadata, pod map[string]any, claims []any) map[string]any {
	var written []any
	for _, claim := range claims {
		name := any(nameOf(claim))
		if volume, isOwn := named(pod["volumes"], nameOf(claim)).(map[string]any); isOwn {
			source, _ := volume["persistentVolumeClaim"].(map[string]any)
			name = source["claimName"]
		}
		written = append(written, map[string]any{"metadata": map[string]any{"name": name}, "spec": claim.(map[string]any)["spec"]})
	}
	object := map[string]any{"kind": f.kind, "metadata": map[string]any{"name": f.name}}
	spec := map[string]any{"replicas": replicas, "template": map[string]any{"metadata": metadata, "spec": pod}}
	switch object["spec"], object["claims"] = spec, written; f.kind {
	case "StatefulSet":
		spec["volumeClaimTemplates"], object["claims"] = written, nil
	case "CronJob":
		object["spec"] = map[string]any{"schedule": "@daily", "jobTemplate": map[string]any{"spec": spec}}
	case "Pod":
		object["metadata"], object["spec"] = kube.Merged(metadata, map[string]any{"name": f.name}), pod
	}
	return object
}
