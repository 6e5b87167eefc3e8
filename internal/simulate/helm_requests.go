package simulate

import (
	"slices"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// checkHelmRequests judges the requests that Helm makes whether or not an object exists.
func (s *Simulation) checkHelmRequests(step install.Step) {
	if step.Helm == 0 || step.As.User == "" || step.IfExists == install.Skip {
		return
	}
	for _, written := range step.Objects {
		id := s.originOf(written, step.Namespace).ID
		if step.IfExists == install.Recreate {
			s.authorizeOn(id, step.As, ", which Helm does before it creates a hook", "delete")
		}
		if step.Hook != "" && (id.Kind == "Job" || id.GroupKind == podKind) {
			s.authorizeOn(id, step.As, ", which Helm does to wait for a hook", "list", "watch")
		}
		if step.IfExists == install.Keep && s.server.Existing(id.GroupKind, id.Namespace, id.Name) != nil {
			const why = ", which Helm tries although this one exists"
			if s.applyOf(written, step).Method != install.ServerSide {
				s.authorizeOn(id, step.As, why, "create")
			} else if id.GroupKind == namespaceKind { // A CRD is really sent, and judged then.
				s.authorizeOn(id, step.As, why, "patch")
			}
		}
	}
}

// checkGeneratedName refuses an object without a name, unless all that Helm does with it is a plain create.
func (s *Simulation) checkGeneratedName(a *attempt, step install.Step) {
	if step.Helm == 0 || a.Written.Name != "" {
		return
	}
	deletesIt := func(other *install.Step) bool { return slices.Contains(other.Delete, a.Written) }
	var why string
	switch {
	case s.applyOf(a.Written, step).Method == install.ServerSide:
		why = "Helm's server-side apply cannot generate one"
	case step.IfExists == install.Recreate:
		why = "Helm deletes a hook by its name before it creates it"
	case slices.ContainsFunc(s.stepsOf(step.Application), deletesIt):
		why = "Helm deletes a hook by its name once it has succeeded"
	case step.Release == nil:
		return
	case step.Helm == 3 || s.recordOf(step.Application).current != nil:
		why = "Helm reads each object by its name before it sends it"
	default:
		return
	}
	a.Findings = append(a.Findings, finding.Finding{
		Code: finding.NameNotGenerated, Severity: finding.Error, Field: "metadata.generateName", Message: "it has no name, and " + why,
	})
}

func (s *Simulation) authorizeLookups(step install.Step) (response admission.Response) {
	for _, asked := range step.Record.Lookups {
		api, served := s.server.API(asked.GroupVersionKind)
		if !served {
			continue
		}
		namespace := scopeOf(s.cluster, asked.GroupVersionKind, asked.Namespace)
		id := cluster.ID{GroupKind: api.GroupKind(), Namespace: namespace, Name: asked.Name}
		verb := "get"
		if asked.Name == "" {
			verb = "list"
		}
		response.Merge(s.require(step.As, need{API: api, ID: id, verbs: []string{verb}, why: ", which a lookup in the chart does"}))
	}
	return response
}
