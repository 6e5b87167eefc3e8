package render

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
)

// installInputs adds the steps of the inputs in their order, with all plain objects where the first of them stands.
func (q *queue) installInputs(items []inputItem) error {
	out := q.env.Out
	reportToolFiles(out, items)
	items = slices.DeleteFunc(slices.Clone(items), func(item inputItem) bool { return item.tool != nil })
	plain := map[kubectlRun][]*manifest.Object{}
	for _, item := range items {
		plain[item.run()] = append(plain[item.run()], item.Objects...)
	}
	for i, item := range items {
		if item.Install != nil {
			q.onProgress(i, len(items))
		}
		sent := delivery{before: out.Mark(), name: item.Path, application: cmp.Or(item.Application, item.options.Name)}
		out.Part = q.partOfInput(item)
		for _, object := range item.Objects {
			out.NoteRoute(object, func(route *install.Route) { route.Input = item.options.Name })
		}
		var err error
		switch {
		case item.Refused != nil:
			err = item.Refused
			if out.Part.Given.AddPaths(item.Path); kustomize.FileIn(filepath.Dir(item.Path)) == item.Path {
				out.Part.Given.AddPaths(filepath.Dir(item.Path))
			}
		case item.Install != nil:
			sent.steps, err = item.Install(q.env)
			for _, step := range sent.steps {
				for _, object := range step.Objects {
					out.NoteRoute(object, func(route *install.Route) { route.File = item.Path })
				}
			}
		default:
			sent.steps = []install.Step{{Objects: plain[item.run()], Namespace: item.namespace()}}
			sent.steps[0].Apply, err = item.options.Applying.ForKubectl()
			sent.application = ""
			delete(plain, item.run())
		}
		if refused, isRefusal := errors.AsType[*install.Refusal](err); isRefusal {
			err = q.env.Report(refused, install.NoOwner)
		}
		if err != nil {
			return err
		}
		if err := q.accept(sent); err != nil {
			return err
		}
	}
	return nil
}

// kubectlRun is what the inputs of one `kubectl apply` have in common.
type kubectlRun struct {
	namespace string
	flags     install.Flags
}

func (item inputItem) run() kubectlRun {
	flags := item.options.Applying
	flags.HelmVersion = 0
	return kubectlRun{item.namespace(), flags}
}

// partOfInput is what the command line tells of an input's objects. Charts are installed one after the other.
func (q *queue) partOfInput(item inputItem) (part install.Unseen) {
	if item.Install == nil {
		return part
	}
	part.Confine(item.namespace(), q.env.Installers.Namespaces()...)
	for _, step := range q.env.Out.Steps {
		part.SentAfter = append(part.SentAfter, step.Application)
	}
	return part
}

// delivery is what one input or resource sends.
type delivery struct {
	steps []install.Step
	// before is the plan before it was rendered.
	before install.Mark
	// name is that of the file or the resource, and application what reports call it.
	name, application string
	// from is nil for an input.
	from *install.Resource
}

func (d delivery) isEmpty() bool {
	return !slices.ContainsFunc(d.steps, func(step install.Step) bool { return len(step.Objects) > 0 })
}

// accept adds steps to the plan: their objects become known, their CRDs served, and the resources among them queued.
func (q *queue) accept(sent delivery) error {
	out, cluster := q.env.Out, q.env.Cluster
	defer out.Credit(sent.before, sent.application)
	q.startTasks()
	if sent.isEmpty() && finding.HasError(out.Since(sent.before).Findings) {
		out.AddUnseen(sent.name)
	}
	if q.comparesRevisions && sent.isEmpty() && len(out.Since(sent.before).Unseen) > 0 {
		if out.Unrendered == nil {
			out.Unrendered = map[string]string{}
		}
		out.Unrendered[sent.application] += out.Part.Given.Digest()
	}
	var delivered []*install.Resource
	for _, step := range sent.steps {
		if step.IfExists != install.Skip {
			cluster.Target.APIVersions = append(cluster.Target.APIVersions, install.DefinedAPIVersions(step.Objects)...)
		}
		objects := step.Objects
		step.Objects, step.Application = nil, sent.application
		for _, object := range objects {
			if object = q.env.WithoutEncryption(object, step.Namespace); object == nil {
				continue
			}
			key := install.KeyOf(object, step.Namespace)
			role, earlier := q.env.Installers.Role(key.GroupKind), cluster.Planned[key]
			// Of two clusters' folders the first one's resources are checked, and they need their own sources.
			if sent.from == nil && earlier != nil && role == install.Locates && !bytes.Equal(earlier.JSON, object.JSON) {
				q.addDefinedTwice(key, object.Source, earlier.Source)
				continue
			}
			cluster.Planned[key] = object
			out.NoteOtherInstaller(object, key)
			if sent.from != nil {
				out.NoteRoute(object, func(route *install.Route) { route.Installer = sent.from.Object })
			}
			if role == install.Deploys {
				delivered = append(delivered, install.NewResource(object, key, sent.from))
			}
			if role != install.Foreign && cluster.ServedVersion(key.GroupKind) == "" {
				product := q.env.Installers.Of(key.GroupKind).Name()
				out.AddNote("%s is taken to be installed; without its CRDs in the cluster, its own objects are not validated", product)
				step.Unserved = append(step.Unserved, object)
				continue
			}
			step.Objects = append(step.Objects, object)
		}
		if len(step.Objects)+len(step.Unserved)+len(step.Delete) > 0 || step.Prune != nil || step.Release != nil {
			out.Steps = append(out.Steps, step)
		}
	}
	return q.enqueue(delivered)
}

// presumeInstallerNamespaces adds the namespace that an installer runs in, where the cluster shows neither.
func (q *queue) presumeInstallerNamespaces() error {
	out, cluster := q.env.Out, q.env.Cluster
	for _, name := range q.env.Installers.Namespaces() {
		presumed := slices.ContainsFunc(slices.Collect(maps.Keys(q.byKey)), func(key install.Key) bool {
			return key.Namespace == name && cluster.ServedVersion(key.GroupKind) == ""
		})
		provided := slices.Collect(maps.Keys(provisions(out.Steps)))
		used := slices.ContainsFunc(provided, func(key install.Key) bool { return key.Namespace == name }) ||
			slices.ContainsFunc(out.Steps, func(step install.Step) bool { return step.RecordedIn == name })
		if !presumed || !used || cluster.Has(install.CoreKey("Namespace", "", name)) {
			continue
		}
		namespace, err := install.NewNamespace(name, nil, nil, manifest.Source{})
		if err != nil {
			return err
		}
		out.Steps = slices.Insert(out.Steps, 0, install.Step{Objects: []*manifest.Object{namespace}, IfExists: install.Keep})
	}
	return nil
}
