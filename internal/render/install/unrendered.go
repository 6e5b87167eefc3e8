package install

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
)

var templateAction = regexp.MustCompile(`\{\{.*\}\}`)

// podSpecs are where Kubernetes' own kinds have one.
var podSpecs = []string{"spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec"}

// RefuseUnrendered finds a template that is valid YAML by its quotes. It looks only where braces can never be
// meant, since alert rules, ConfigMaps and ApplicationSets hold templates of their own.
func RefuseUnrendered(objects []*manifest.Object) error {
	for _, object := range objects {
		if !bytes.Contains(object.JSON, []byte("{{")) {
			continue
		}
		fields := []string{"apiVersion", "kind", "metadata.name", "metadata.namespace"}
		for _, spec := range podSpecs {
			for _, list := range []string{spec + ".initContainers", spec + ".containers"} {
				for i := 0; !strings.Contains(object.GVK.Group, ".") && i < int(gjson.GetBytes(object.JSON, list+".#").Int()); i++ {
					fields = append(fields, Indexed(list, i)+".image")
				}
			}
		}
		for _, field := range fields {
			if templateAction.MatchString(gjson.GetBytes(object.JSON, strings.NewReplacer("[", ".", "]", "").Replace(field)).Str) {
				return manifest.Unrendered(object.Locate(field))
			}
		}
	}
	return nil
}
