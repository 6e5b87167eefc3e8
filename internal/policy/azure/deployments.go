package azure

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// readResources returns the policy resources of the documents in order, with ARM templates deployed.
func readResources(documents []manifest.Document) ([]*resource, []finding.Gap, error) {
	var items []item
	for _, document := range documents {
		items = append(items, itemsOf(document)...)
	}
	parameters, err := pairParameters(items)
	if err != nil {
		return nil, nil, err
	}
	var resources []*resource
	var gaps []finding.Gap
	for i, item := range items {
		switch item.shape {
		case "":
			return nil, nil,
				fmt.Errorf("%s: this is neither a Kubernetes object nor an Azure Policy assignment, definition, initiative or ARM template",
					item.source())
		case parametersShape:
		case templateShape:
			deployed, linked := item.deploy(parameters[i])
			resources, gaps = append(resources, deployed...), append(gaps, linked...)
		default:
			resources = append(resources, item.resource())
		}
	}
	return resources, gaps, nil
}

// pairParameters gives each template, by its index, the values of its parameter files. A later value wins.
func pairParameters(items []item) (map[int]map[string]any, error) {
	paired := map[int]map[string]any{}
	for i, file := range items {
		if file.shape != parametersShape {
			continue
		}
		owner := templateFor(items, i)
		if owner < 0 {
			return nil, fmt.Errorf("%s: this holds only parameter values; give their ARM template with --assume too, "+
				"or the whole assignment as `az policy assignment show` prints it", file.source())
		}
		if paired[owner] == nil {
			paired[owner] = map[string]any{}
		}
		for name, value := range parametersOf(file.content) {
			maps.DeleteFunc(paired[owner], func(earlier string, _ any) bool { return strings.EqualFold(earlier, name) })
			paired[owner][name] = value
		}
	}
	return paired, nil
}

// templateFor picks a parameter file's template: main.json for main.parameters.json, else one in its folder,
// else any. Among equals it is the last before the file, or else the first after it.
func templateFor(items []item, index int) int {
	file := items[index].document.Source.File
	best, bestScore := -1, -1
	for i, candidate := range items {
		if candidate.shape != templateShape {
			continue
		}
		score, other := 0, candidate.document.Source.File
		if stem(other) == stem(file) {
			score += 2
		}
		if filepath.Dir(other) == filepath.Dir(file) {
			score++
		}
		if score > bestScore || score == bestScore && i < index {
			best, bestScore = i, score
		}
	}
	return best
}

func (i item) deploy(parameters map[string]any) ([]*resource, []finding.Gap) {
	deployed, links := arm.Deploy(i.content, parameters,
		provider+"/"+assignmentType, provider+"/"+definitionType, provider+"/"+initiativeType, provider+"/"+exemptionType)
	var resources []*resource
	for _, found := range deployed {
		id := resourceID{scope: found.Scope, resourceType: strings.TrimPrefix(found.Type, provider+"/"), name: found.Name}
		if scope := arm.Text(found.Properties, "scope"); scope != "" {
			id.scope = strings.TrimSuffix(scope, "/")
		}
		resources = append(resources, &resource{
			id: id, properties: found.Properties, doubt: found.Doubt,
			source: i.locator("")(found.Path), locate: i.locator("." + found.Path + ".properties"),
		})
	}
	var gaps []finding.Gap
	for _, link := range links {
		at := i.locator("")(link.Path)
		gaps = append(gaps, finding.Gap{
			Code: finding.PolicyNotEvaluated, Subject: finding.Object{Kind: "ARMDeployment", Name: link.Name},
			What: fmt.Sprintf("ARM deployment %s at %s", link.Name, at.File), Location: finding.Location(at),
			Why:      "its template is not in the file, and may assign policies; nest it, or give it with --assume in this one's place",
			Blocking: true,
		})
	}
	return resources, gaps
}
