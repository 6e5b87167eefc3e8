package render

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// focus picks, of all the resources of a repository, the targets that the user has named and their parents.
type focus struct {
	all              map[install.Key]*queued
	targets, parents map[install.Key]bool
}

// isWanted is true of a target and of what it delivers.
func (f *focus) isWanted(one *install.Resource) bool {
	return f.targets[one.Key] || slices.ContainsFunc(ancestorsOf(one), func(key install.Key) bool { return f.targets[key] })
}

// follows is also true of a resource that the survey has not seen, since another input brings it.
func (f *focus) follows(one *install.Resource) bool {
	return f.isWanted(one) || f.parents[one.Key] || f.all[one.Key] == nil && one.Parent == nil
}

// narrow returns installers that leave the other resources out.
func (f *focus) narrow(all install.Installers) (narrowed install.Installers) {
	for _, one := range all {
		narrowed = append(narrowed, focused{one, f})
	}
	return narrowed
}

type focused struct {
	install.Installer
	focus *focus
}

// Declare takes a dependency that is left out to be met.
func (i focused) Declare(resource *install.Resource) install.Declared {
	declared := i.Installer.Declare(resource)
	declared.DependsOn = slices.DeleteFunc(slices.Clone(declared.DependsOn), func(key install.Key) bool {
		other := i.focus.all[key]
		return !i.focus.follows(resource) || other != nil && !i.focus.follows(other.Resource)
	})
	return declared
}

// Install notes that a resource which is left out may bring what another lacks, unless the cluster has it already.
func (i focused) Install(env install.Env, resource *install.Resource) ([]install.Step, error) {
	if i.focus.follows(resource) {
		return i.Installer.Install(env, resource)
	}
	if env.Cluster.Live(resource.Key) == nil {
		env.Out.AddUnseen(resource.Key.String())
	}
	return nil, nil
}

func (i focused) Rehearse(env install.Env, resource *install.Resource) bool {
	return i.focus.follows(resource) && i.Installer.Rehearse(env, resource)
}

// dropContext leaves, of the applications that were not asked for, only what may keep them from delivering the others.
func (p *Plan) dropContext(result *finding.Cluster) {
	if len(p.Context) == 0 {
		return
	}
	result.Workloads = slices.DeleteFunc(result.Workloads, func(w finding.Workload) bool { return p.Context[w.Application] })
	result.Removals = slices.DeleteFunc(result.Removals, func(r finding.Removal) bool { return p.Context[r.Application] })
	result.Applications = slices.DeleteFunc(result.Applications, func(a finding.Application) bool { return p.Context[a.Name] })
	result.Gaps = slices.DeleteFunc(result.Gaps, func(gap finding.Gap) bool {
		return p.Context[gap.Application] && (!gap.Blocking || gap.Application == restOfRepository)
	})
	result.Findings = slices.DeleteFunc(result.Findings, func(found finding.Finding) bool {
		stopsSync := found.IsError() && (found.Stage == finding.Render || found.Stage == finding.Apply)
		return p.Context[found.Application] && (!stopsSync || found.Application == restOfRepository)
	})
}
