package fix

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/helmfile"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// Step is something for the user to do once the files are written.
type Step struct {
	Text     string
	Commands []string
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// command joins words for a POSIX shell. Names come from charts and clusters, so each is quoted if need be.
func command(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// onCluster is a command with the user's context and a namespace.
func (f *fixer) onCluster(namespace string, words ...string) string {
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	if f.Context != "" {
		words = append(words, map[bool]string{true: "--kube-context", false: "--context"}[strings.HasPrefix(words[0], "helm")], f.Context)
	}
	return command(words...)
}

func reference(name finding.Object) string { return strings.ToLower(name.Kind) + "/" + name.Name }

type steps []Step

// add joins commands to the step with the same text, if there is one.
func (s *steps) add(text string, commands ...string) {
	if index := slices.IndexFunc(*s, func(step Step) bool { return step.Text == text }); index >= 0 {
		(*s)[index].Commands = appendNew((*s)[index].Commands, commands...)
	} else {
		*s = append(*s, Step{text, commands})
	}
}

func (f *fixer) nextSteps(d *draft, after *checked) []Step {
	if len(d.applied) == 0 {
		return nil
	}
	var next steps
	var concerned []finding.Object
	for _, a := range d.applied {
		concerned = appendNew(concerned, a.Objects...)
	}
	if f.ruleSteps(d, &next); f.RulesOnly {
		return next
	}
	f.freeingSteps(after, concerned, &next)
	for _, job := range after.recreated {
		if !f.Installed {
			remove := f.onCluster(job.Namespace, "kubectl", "delete", reference(job))
			next.add("Delete the Job, since its pod template cannot be changed:", remove)
		}
	}
	if f.Installed {
		f.patchingSteps(d, after, concerned, &next)
	} else {
		f.installSteps(d, after, concerned, &next)
	}
	f.restartSteps(d, after, &next)
	f.waitSteps(d, after, concerned, &next)
	return next
}

func (f *fixer) ruleSteps(d *draft, next *steps) {
	for _, rule := range d.rules {
		if rule.assignment == nil {
			apply := f.onCluster("", "kubectl", "apply", "-f", rule.path)
			next.add("Have the cluster's administrator review and apply its new rules, in this order:", apply)
			continue
		}
		// To deploy it would lose what the constraints do not show, such as the clusters that the assignment leaves out.
		if rule.assignment.Recovered {
			const text = "Do not deploy this template, which is a preview. " +
				"Save the assignment, and run fix again with --assume assignment.json:"
			next.add(text, command(rule.assignment.ShowCommand()...)+" > assignment.json")
			continue
		}
		remove, deploy := rule.assignment.Commands(rule.path)
		if rule.assignment.Repoints {
			const text = "Delete the old assignment, since Azure does not point one at another initiative. " +
				"Its exemptions go with it, and its rules are off until the next step is done:"
			next.add(text, command(remove...))
		}
		next.add("Deploy the custom initiative and its assignment:", command(deploy...))
	}
	if slices.ContainsFunc(d.rules, func(rule ruleFile) bool { return rule.assignment != nil && !rule.assignment.Recovered }) {
		list := f.onCluster("", "kubectl", "get", "constraints")
		next.add("Wait until the add-on has installed the new constraints, which takes up to 15 minutes:", list)
	}
}

// freeingSteps give the pods that are Pending now their tolerations: the one part of a pod's placement that may be added to.
func (f *fixer) freeingSteps(after *checked, concerned []finding.Object, next *steps) {
	for _, name := range concerned {
		was, is := sent(f.before.plan, name), sent(after.plan, name)
		if was == nil || is == nil || name.Kind == "Pod" {
			continue
		}
		path := remedy.TemplatePath(name.Kind).To("spec", "tolerations")
		old, _ := at(contentOf(was), path...).([]any)
		tolerations, _ := at(contentOf(is), path...).([]any)
		var operations []map[string]any
		for _, toleration := range tolerations {
			if !slices.ContainsFunc(old, func(other any) bool { return fmt.Sprint(other) == fmt.Sprint(toleration) }) {
				operations = append(operations, map[string]any{"op": "add", "path": "/spec/tolerations/-", "value": toleration})
			}
		}
		stored := f.Target.Cluster.Get(is.GVK.GroupKind(), name.Namespace, name.Name)
		if len(operations) == 0 || stored == nil {
			continue
		}
		patch, _ := json.Marshal(operations) // It is plain content.
		for _, pod := range cluster.PodsOf(f.Target.Cluster, stored) {
			if pod.Spec.NodeName == "" && pod.Status.Phase == corev1.PodPending {
				free := f.onCluster(pod.Namespace, "kubectl", "patch", "pod/"+pod.Name, "--type=json", "-p", string(patch))
				next.add("To free the Pending pods now, ahead of the lasting change below:", free)
			}
		}
	}
}

// patchingSteps are for objects that no file stands behind.
func (f *fixer) patchingSteps(d *draft, after *checked, concerned []finding.Object, next *steps) {
	for _, name := range d.patched() {
		text := "Patch what is installed, and make the same change wherever it is installed from:"
		stored := f.Target.Cluster.Get(sent(after.plan, name).GVK.GroupKind(), name.Namespace, name.Name)
		if stored != nil && isDelivered(stored) {
			text = "Patch what is installed. Its installer will undo that, " +
				"so also run `willrun fix` on the chart, Application or Flux resource that it comes from:"
		}
		if release := install.ReleaseNamedBy(stored); release.Name != "" {
			text = fmt.Sprintf("Patch what is installed. The next upgrade of Helm release %s undoes that; "+
				"for values that last, run `willrun fix release/%[1]s` with --chart and -f:", release.Name)
		}
		if slices.Contains(after.recreated, name) {
			const text = "The pod template of %s cannot be changed. " +
				"Make the change of %s in whatever creates it, and have it created again."
			next.add(fmt.Sprintf(text, name, f.patchFile(name)))
		} else {
			command := []string{"kubectl", "patch", reference(name), "--patch-file", f.patchFile(name)}
			if stored != nil && !kube.IsBuiltInGroup(kube.KindOf(stored).Group) {
				// Several operators have a kind of the same name, and a custom resource takes no strategic merge patch.
				command[2] = strings.ToLower(kube.KindOf(stored).String()) + "/" + name.Name
				command = append(command, "--type=merge")
			}
			next.add(text, f.onCluster(name.Namespace, command...))
		}
	}
	for _, name := range concerned {
		restarts := slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet"}, name.Kind)
		if _, isPatched := d.patches[name]; !isPatched && len(d.rules) > 0 && restarts {
			restart := f.onCluster(name.Namespace, "kubectl", "rollout", "restart", reference(name))
			next.add("Its controller tries again by itself, at ever longer intervals. To have it try now:", restart)
		}
	}
}

func (f *fixer) installSteps(d *draft, after *checked, concerned []finding.Object, next *steps) {
	usesHelm := len(concerned) == 0
	for _, name := range concerned {
		if p := after.prediction(name); p != nil {
			name = p.Owner
		}
		object := sent(after.plan, name)
		chart, _ := after.plan.ChartOf(name)
		var route install.Route
		if object != nil {
			route = after.plan.RouteOf(object)
		}
		switch {
		case render.SourcesOf(name).Command != nil:
			f.syncStep(name, next)
		case object == nil:
		case isManaged(object):
			next.add("Install the add-on, or let its installer try again.")
		case route.Installer != nil:
			f.syncStep(nameOf(route.Installer), next)
		case route.Kustomization != "" && chart != nil:
			build := command("kustomize", "build", "--enable-helm", filepath.Dir(route.Kustomization))
			next.add("Apply it:", build+" | "+f.kubectlApply("-f", "-"))
		case route.Kustomization != "":
			f.syncStep(finding.SourceNamed(route.Kustomization), next)
		case render.SourcesOf(finding.SourceNamed(route.File)).Command != nil:
			f.syncStep(finding.SourceNamed(route.File), next)
		case chart != nil:
			usesHelm = true
		case d.files.Has(object.Source.File):
			next.add("Apply it:", f.kubectlApply("-f", object.Source.File))
		}
	}
	charts := slices.DeleteFunc(after.plan.Charts(), func(chart *helm.ChartValues) bool {
		return chart.Owner().Kind != "" || chart.Inline().Form == helm.InItem
	})
	for _, input := range f.Inputs {
		if usesHelm && helmfile.Is(input) {
			f.syncStep(finding.SourceNamed(input), next)
		}
	}
	if len(d.patches) > 0 {
		folder := filepath.Join(f.Out, "patches")
		var commands []string
		if usesHelm && len(charts) > 0 {
			commands = []string{f.helm(d, charts[0], "template") + " > " + command(filepath.Join(folder, renderedFile))}
		}
		const text = "No value or file of yours reaches what the patches set. " +
			"Have your installer run the kustomization in %s over its output, as %s; by hand:"
		next.add(fmt.Sprintf(text, folder, renderedFile),
			append(commands, f.kubectlApply("-k", folder))...)
	} else if usesHelm && len(charts) > 0 {
		text := "Install it:"
		flags := d.options.Helm.Values
		if len(slices.Concat(flags.Values, flags.StringValues, flags.JSONValues, flags.FileValues, flags.LiteralValues)) > 0 {
			text = "Install it, with your --set flags too:"
		}
		if len(d.dropped) > 0 {
			text = fmt.Sprintf("Leave out %s, which the values file replaces. %s", listed(d.dropped), text)
		}
		if f.Release != nil && f.Release.Flux.Name != "" {
			next.add(fmt.Sprintf("Flux installs this release, so merge %s into spec.values of %s.", f.valuesFile(), f.Release.Flux))
			f.syncStep(f.Release.Flux, next)
			return
		}
		next.add(text, f.helm(d, charts[0], "upgrade", "--install"))
	}
}

func nameOf(object *manifest.Object) finding.Object {
	return finding.Object{Kind: object.GVK.Kind, Namespace: object.Namespace, Name: object.Name}
}

// syncStep has the installer of a resource or a file install the change.
func (f *fixer) syncStep(name finding.Object, next *steps) {
	sources := render.SourcesOf(name)
	if name.Kind == finding.SourceKind {
		name.Namespace = f.Options.Namespace
	}
	if slices.Equal(sources.Command[:min(2, len(sources.Command))], []string{"kubectl", "apply"}) {
		next.add(sources.Advice, f.kubectlApply(sources.Command[2:]...))
	} else if sources.Command[0] == "helmfile" {
		next.add(sources.Advice, f.onCluster("", append(sources.Command, f.Options.Helmfile.Flags()...)...))
	} else if sources.OnCluster {
		next.add(sources.Advice, f.onCluster(name.Namespace, sources.Command...))
	} else {
		next.add(sources.Advice, command(sources.Command...))
	}
}

// kubectlApply applies an input in the way that the fix was proved for.
func (f *fixer) kubectlApply(input ...string) string {
	return f.onCluster(f.Options.Namespace, slices.Concat([]string{"kubectl", "apply"}, input, f.Options.Applying.OfKubectl())...)
}

// helm leaves out the --set flags, which may hold passwords.
func (f *fixer) helm(d *draft, chart *helm.ChartValues, verb ...string) string {
	options, input := d.options.Helm, chart.Name()
	if len(f.Inputs) == 1 {
		input = source.Redact(f.Inputs[0])
	}
	words := slices.Concat([]string{"helm"}, verb, []string{chart.Release().Name, input})
	if f.Release != nil {
		words[len(words)-1], options.Version = cmp.Or(f.Release.Chart, "REPO/"+chart.Name()), f.Release.Version
	}
	// Helm drops a release's values once it is given any, and the user has given none.
	// The check has reported a record that is unreadable.
	record, _ := helmstore.Latest(f.Target.Cluster, chart.Release().Namespace, chart.Release().Name)
	if verb[0] == "upgrade" && (d.reused != nil || record != nil && record.HasValues && reflect.ValueOf(f.Options.Helm.Values).IsZero()) {
		words = append(words, "--reuse-values")
	}
	for _, flag := range [][2]string{{"--repo", options.Repo}, {"--version", options.Version}} {
		if flag[1] != "" {
			words = append(words, flag[0], source.Redact(flag[1]))
		}
	}
	words = append(words, f.Options.Applying.OfHelm()...)
	if options.CreateNamespace {
		words = append(words, "--create-namespace")
	}
	for _, file := range options.Values.ValueFiles {
		if file != releaseValues {
			words = append(words, "-f", source.Redact(file))
		}
	}
	return f.onCluster(chart.Release().Namespace, words...)
}

func (f *fixer) waitSteps(d *draft, after *checked, concerned []finding.Object, next *steps) {
	const text = "See it run:"
	byNamespace := map[string][]finding.Object{}
	var namespaces []string
	for _, w := range after.result.Workloads {
		isWorkload := func(name finding.Object) bool { _, is := after.result.Workload(name); return is }
		if slices.Contains(concerned, w.Object) || !slices.ContainsFunc(concerned, isWorkload) {
			namespaces, byNamespace[w.Namespace] = appendNew(namespaces, w.Namespace), append(byNamespace[w.Namespace], w.Object)
		}
	}
	for _, namespace := range namespaces {
		words := []string{"willrun", "wait"}
		// A hook may be gone by then, and what an operator makes has no fixed name.
		names := byNamespace[namespace]
		if object := sent(after.plan, names[0]); len(names) == 1 && object != nil && object.Annotation("helm.sh/hook") == "" {
			words = append(words, reference(names[0]))
		}
		next.add(text, f.onCluster(namespace, words...))
	}
	var workers []finding.Object
	for _, p := range after.predicted {
		if p.Instance.Profile.Outcome != nil {
			workers = append(workers, p.Instance.Object)
		}
	}
	for _, a := range d.applied {
		if a.hasOutcome {
			workers = append(workers, a.Objects[0])
		}
	}
	for _, name := range workers {
		next.add("See it do its work:", f.onCluster(name.Namespace, "willrun", "wait", reference(name), "--for", "outcome"))
	}
}
