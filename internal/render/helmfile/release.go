package helmfile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// releaseJob installs one release.
type releaseJob struct {
	Installer
	release *release
	// helmfile is the one that the user named, which may include the release's own.
	helmfile string
	// isElsewhere marks a release whose kubeContext is not that of the first.
	isElsewhere bool
}

func (j *releaseJob) name() install.Release {
	return install.Release{Name: j.release.Name, Namespace: cmp.Or(j.release.Namespace, j.DefaultNamespace, "default")}
}

func (j *releaseJob) application() string {
	return "release " + j.name().Namespace + "/" + j.name().Name
}

func (j *releaseJob) cannotCheck(format string, args ...any) *install.Refusal {
	return install.CannotCheck(finding.NotRendered, j.application(), format, args...)
}

// isOn takes a setting from the release, or else from helmDefaults.
func isOn(own, inherited *bool) bool {
	set := cmp.Or(own, inherited)
	return set != nil && *set
}

// hasFlag looks among the arguments that helmfile passes on to Helm.
func (j *releaseJob) hasFlag(flag string) bool {
	defaults := j.release.state.Defaults
	return slices.Contains(strings.Fields(strings.Join(slices.Concat(defaults.Args, defaults.SyncArgs), " ")), flag)
}

func (j *releaseJob) install(env install.Env) ([]install.Step, error) {
	r, defaults, name := j.release, j.release.state.Defaults, j.name()
	env.Out.Part = install.Unseen{SentAfter: env.Out.Part.SentAfter, Application: j.application(), Elsewhere: j.isElsewhere}
	env.Out.Part.Confine(name.Namespace, env.Installers.Namespaces()...)
	if j.isElsewhere {
		return nil, j.cannotCheck("it has another kubeContext than the helmfile's first release; choose one cluster's with --selector")
	}
	j.reportHooks(env.Out)
	j.noteGiven(&env.Out.Part.Given)
	if !r.isInstalled() {
		env.Out.Uninstalled = append(env.Out.Uninstalled, j.application())
		return uninstall(env.Cluster.Target, name), nil
	} else if setting := j.unfollowedSetting(); setting != "" {
		return nil, j.cannotCheck("willrun does not apply its %s; run `helmfile template --include-crds -l name=%s | willrun check -`",
			setting, r.Name)
	}
	chart, err := j.chart(env)
	if err != nil {
		return nil, err
	}
	env.Out.Part.Chart = helm.ContentOf(chart)
	layers, err := j.layers(env)
	if err != nil {
		return nil, err
	}
	job := helm.ReleaseJob(env.Cluster.Target, chart, name, layers)
	if stored := job.Target.StoredValues; job.Upgrade && stored != nil && isOn(r.ReuseValues, defaults.ReuseValues) {
		job.Layers = slices.Insert(layers, 0, helm.StoredLayer(stored(name)))
	}
	job.HelmVersion, job.OwnerAt = j.Applying.HelmVersion, r.locate("name")
	job.Action = []any{r.settings, defaults, r.Needs, j.Applying}
	job.Inline = r.locationOf("values", len(r.writtenItems("values")))
	job.SkipCRDs = isOn(r.SkipCRDs, defaults.SkipCRDs) || j.hasFlag("--skip-crds")
	job.SkipSchema = isOn(r.SkipSchemaValidation, defaults.SkipSchemaValidation) || j.hasFlag("--skip-schema-validation")
	rendered, err := helm.Render(env, job)
	if err != nil || rendered == nil {
		return nil, err
	}
	return j.steps(job, rendered)
}

// noteGiven notes the release as helmfile has filled it in, and each local file that it names.
func (j *releaseJob) noteGiven(given *install.Given) {
	r := j.release
	given.AddSettings(r, r.state.Defaults, r.embedded)
	given.AddPaths(r.state.path(cmp.Or(r.Chart, r.Directory)))
	for _, entry := range slices.Concat(r.Values, r.Secrets, r.JSONPatches, r.StrategicMergePatches, r.Transformers) {
		if path, found, _ := j.find(entry, "values"); found {
			given.AddPaths(path)
		}
	}
	for _, entry := range r.Set {
		given.AddPaths(r.state.path(entry.File))
	}
}

func (j *releaseJob) steps(job helm.Job, rendered *helm.Rendered) ([]install.Step, error) {
	r, defaults, flags := j.release, j.release.state.Defaults, j.Applying
	flags.Force = flags.Force || isOn(r.Force, defaults.Force)
	flags.ForceConflicts = flags.ForceConflicts || isOn(r.ForceConflicts, defaults.ForceConflicts) || j.hasFlag("--force-conflicts")
	how, err := flags.ForHelm()
	if err != nil {
		return nil, install.Refuse(finding.InstallerSpecInvalid, r.locate("forceConflicts"), "release %s: %v", r.Name, err)
	}
	yes, history := true, 10
	action := helm.Action{
		CreateNamespace: *cmp.Or(r.CreateNamespace, defaults.CreateNamespace, &yes), NoHooks: j.hasFlag("--no-hooks"),
		TakeOwnership: isOn(r.TakeOwnership, defaults.TakeOwnership) || j.hasFlag("--take-ownership"),
		CRDs:          install.Keep, RecordedIn: job.Release.Namespace, MaxHistory: *cmp.Or(r.HistoryMax, defaults.HistoryMax, &history),
		Apply: how, Version: flags.HelmVersion,
		NamespaceAdvice: "Set createNamespace to true, for the release's own namespace." + install.OtherNamespaces,
	}
	if job.Upgrade {
		action.CRDs = install.Skip
	}
	steps, err := helm.Steps(job, rendered, action)
	waits := isOn(r.Wait, defaults.Wait) || isOn(r.Atomic, defaults.Atomic) || j.hasFlag("--wait")
	for i := range steps {
		if waits && steps[i].Release != nil {
			const advice = "Or set wait and atomic to false for this release."
			steps[i].Wait, steps[i].Health = true, &install.Health{IsHealthy: install.KStatus, Setting: "helmfile's wait", Advice: advice}
		}
	}
	return steps, err
}

// uninstall deletes what the cluster has of a release with `installed: false`.
func uninstall(target install.Target, name install.Release) []install.Step {
	if target.Installed == nil || !target.Installed(name) {
		return nil
	}
	return []install.Step{{Namespace: name.Namespace, Prune: &install.Prune{
		Tracking: install.Tracking{Annotation: "meta.helm.sh/release-name", Name: name.Name},
		Deletes: func(object kube.Object) bool {
			return install.ReleaseOwning(object) == name && object.GetAnnotations()["helm.sh/resource-policy"] != "keep"
		},
	}}}
}

// reportHooks gives a gap for the commands around a sync, which may apply anything.
func (j *releaseJob) reportHooks(out *install.Output) {
	r := j.release
	matters := func(one hook) bool {
		isSync := func(event string) bool {
			return slices.Contains([]string{"prepare", "preapply", "presync", "postsync"}, event)
		}
		return one.Command != "echo" && slices.ContainsFunc(one.Events, isSync)
	}
	add := func(subject finding.Object, at finding.Location) {
		gap := finding.Gap{
			Code: finding.SettingNotModelled, Subject: subject, What: "the hooks of " + subject.Name, Location: at,
			Why: "willrun runs no hook of a helmfile, so it does not see what one applies",
		}
		if !slices.ContainsFunc(out.Gaps, func(other finding.Gap) bool { return other.Identity() == gap.Identity() }) {
			out.AddGap(gap)
			out.Unseen = append(out.Unseen, install.Unseen{Name: gap.What})
		}
	}
	if file := r.state.written.file; slices.ContainsFunc(r.state.Hooks, matters) {
		add(sourceNamed(file), finding.Location{File: file})
	}
	if r.isInstalled() && slices.ContainsFunc(r.Hooks, matters) {
		add(finding.SourceNamed(j.application()), finding.Location(r.locate("hooks")))
	}
}

// unfollowedSetting names one that changes the objects after Helm has rendered them, or is "".
func (j *releaseJob) unfollowedSetting() string {
	switch r := j.release; {
	case len(r.JSONPatches)+len(r.StrategicMergePatches)+len(r.Transformers) > 0:
		return "patches and transformers"
	case len(r.Dependencies) > 0:
		return "dependencies"
	case r.ForceNamespace != "":
		return "forceNamespace"
	case cmp.Or(r.PostRenderer, r.state.Defaults.PostRenderer) != "" || j.hasFlag("--post-renderer"):
		return "postRenderer"
	}
	return ""
}

func (j *releaseJob) chart(env install.Env) (*source.Chart, error) {
	r := j.release
	name := cmp.Or(r.Chart, r.Directory)
	if name == "" {
		return nil, install.Refuse(finding.InstallerSpecInvalid, r.locate("name"), "release %s has no chart", r.Name)
	}
	path := r.state.path(name)
	info, err := os.Stat(path)
	switch isRemoteName := strings.Contains(name, "/") && !strings.HasPrefix(name, ".") && !filepath.IsAbs(name); {
	case err != nil && isRemoteName:
		return j.remoteChart(env, name)
	case err != nil && len(r.Hooks)+len(r.state.Hooks) > 0:
		return nil, j.cannotCheck("there is no chart at %s, unless a hook makes it", path)
	case err != nil:
		return nil, install.Refuse(finding.SourcePathMissing, r.locate("chart"), "release %s: there is no chart at %s", r.Name, path)
	case info.IsDir() && !install.IsFile(filepath.Join(path, helm.ChartFile)):
		return nil, j.cannotCheck("%s is no chart, and helmfile would make one of it; name that folder as an input", path)
	}
	chart, err := env.Files.Fetcher.ChartAt(path)
	if err != nil {
		return nil, err
	}
	return chart, helm.FetchDependencies(env.Files, chart, nil)
}

func (j *releaseJob) remoteChart(env install.Env, name string) (*source.Chart, error) {
	r, defaults := j.release, j.release.state.Defaults
	alias, rest, _ := strings.Cut(name, "/")
	ref := source.ChartRef{Repository: "@" + alias, Name: rest}
	index := slices.IndexFunc(r.state.Repositories, func(one repository) bool { return one.Name == alias })
	switch {
	case strings.HasPrefix(name, "oci://"):
		ref = source.OCIChartRef(name)
	case isRemote(name):
		return nil, j.cannotCheck("willrun does not fetch a chart by an address such as %s", source.Redact(name))
	case index >= 0:
		repo := r.state.Repositories[index]
		if ref.Repository = repo.URL; repo.OCI {
			ref = source.OCIChartRef("oci://" + strings.TrimSuffix(strings.TrimPrefix(repo.URL, "oci://"), "/") + "/" + rest)
		}
		ref.Access = r.state.accessTo(repo)
		env.Scrubber.LearnValue(map[string]any{"password": ref.Access.Password})
	}
	ref.Access.PlainHTTP = ref.Access.PlainHTTP || r.PlainHTTP || defaults.PlainHTTP
	ref.Access.InsecureSkipTLSVerify = ref.Access.InsecureSkipTLSVerify || r.InsecureSkipTLSVerify || defaults.InsecureSkipTLSVerify
	if ref.Version = cmp.Or(ref.Version, r.Version); ref.Version == "" && isOn(r.Devel, defaults.Devel) {
		ref.Version = ">0.0.0-0"
	}
	return env.Files.FetchChart(ref)
}

// accessTo follows helmfile, which takes what the file lacks from NAME_USERNAME and NAME_PASSWORD.
func (s *state) accessTo(repo repository) source.Access {
	prefix := strings.ToUpper(strings.ReplaceAll(repo.Name, "-", "_"))
	return source.Access{
		Username: cmp.Or(repo.Username, os.Getenv(prefix+"_USERNAME")), Password: cmp.Or(repo.Password, os.Getenv(prefix+"_PASSWORD")),
		CAFile: s.path(repo.CAFile), CertFile: s.path(repo.CertFile), KeyFile: s.path(repo.KeyFile),
		InsecureSkipTLSVerify: repo.SkipTLSVerify, PlainHTTP: repo.PlainHTTP, PassCredentials: repo.PassCredentials,
	}
}
