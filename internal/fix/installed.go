package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/podgroup"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/flux"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/yamledit"
)

// Release is an installed Helm release that is fixed through its chart.
type Release struct {
	// Chart is as the user named it, or "" for the one in Helm's record.
	Chart, Version string
	// Values are those in the record, which are never shown.
	Values []byte
	// Flux is the HelmRelease that installs it, if one does.
	Flux finding.Object
}

// releaseValues stands where the name of a values file would, for the values in Helm's record.
const releaseValues = "(the release's values)"

// vendorMarks are the labels and annotations with which a platform marks what it keeps as it sees fit.
var vendorMarks = []string{
	"addonmanager.kubernetes.io/mode", "kubernetes.azure.com/managedby", "clusterconfig.azure.com/extension-version",
	"clusterconfig.azure.com/is-managed", "eks.amazonaws.com/component", "components.gke.io/component-name",
}

// isManaged reports whether an object is one that its user neither writes nor can keep changed.
func isManaged(object *manifest.Object) bool {
	if object == nil {
		return false
	}
	metadata := at(contentOf(object), "metadata")
	return strings.HasPrefix(object.Source.File, profile.AddonPrefix) || object.Source.File == "" &&
		slices.ContainsFunc(vendorMarks, func(key string) bool {
			return at(metadata, "labels", key) != nil || at(metadata, "annotations", key) != nil
		})
}

// isDelivered reports whether something would undo a change that is made in the cluster.
func isDelivered(object kube.Object) bool {
	return metav1.GetControllerOf(object) != nil || render.HasInstaller(object)
}

// installedObject returns a stored object as one that is sent again, from no file.
func installedObject(stored kube.Object) (*manifest.Object, error) {
	if stored == nil {
		return nil, nil
	}
	content, err := asWritten(stored)
	if err != nil {
		return nil, err
	}
	return manifest.FromContent(content.(map[string]any), manifest.Source{})
}

// RunInstalled fixes what is in the cluster. One Helm release gets values, if its chart is in its record or is named.
// Anything else gets patches.
func RunInstalled(ctx context.Context, job Job, subjects []diagnose.Subject, chart string) (*Result, error) {
	selection, err := diagnose.Select(job.Target.Cluster, subjects)
	if err != nil {
		return nil, err
	} else if len(selection.Absent) > 0 {
		return nil, selection.Absent[0]
	}
	observed, err := observedErrors(ctx, job, subjects)
	if err != nil {
		return nil, err
	}
	result, err := runSelection(ctx, job, selection, mendableServices(job, observed), chart)
	if err == nil {
		result.addObserved(observed)
	}
	return result, err
}

func runSelection(ctx context.Context, job Job, selection *diagnose.Selection, services []kube.Object, chart string) (*Result, error) {
	var objects []*manifest.Object
	stored := map[finding.Object]kube.Object{}
	for _, held := range append(toFix(job.Target.Cluster, selection), services...) {
		object, err := installedObject(held)
		if err != nil {
			return nil, err
		}
		job.Target.Surroundings.Scrubber.Learn(object.JSON)
		job.Target.Surroundings.Scrubber.PublicNames(object.JSON)
		objects, stored[cluster.ObjectOf(held)] = append(objects, object), held
	}
	asIs := job
	asIs.Installed = true
	// Each object is whole, and gets a patch that may remove any field.
	asIs.Steps, asIs.Gaps = []install.Step{{Objects: objects, Apply: install.Apply{Method: install.Replace}}}, selection.Gaps
	result, err := Run(ctx, asIs)
	if err != nil {
		return nil, err
	}
	release, flux := soleRelease(result, stored)
	if len(selection.Releases) == 1 {
		release = install.Release{Name: selection.Releases[0].Name, Namespace: selection.Releases[0].Namespace}
	}
	if release.Name == "" && chart != "" {
		return nil, errors.New("--chart is for one Helm release; name it as release/NAME")
	} else if release.Name == "" || slices.ContainsFunc(objects, isManaged) {
		return result, nil
	}
	byValues, err := runRelease(ctx, job, release, chart, flux)
	isAsGood := func() bool {
		return byValues.Errors() <= result.Errors() && (len(byValues.Changes) > 0 || len(result.Changes) == 0)
	}
	if err != nil || byValues != nil && (chart != "" || isAsGood()) {
		return byValues, err
	}
	return result, nil
}

// toFix takes a named custom resource in the place of the workloads that it owns, whose operator would undo a patch.
func toFix(c *cluster.Cluster, selection *diagnose.Selection) (objects []kube.Object) {
	var owned []finding.Object
	for _, object := range selection.Objects {
		if content, isCustom := object.(*unstructured.Unstructured); isCustom {
			if r := podgroup.Read(content, c.Definition(kube.KindOf(object))); r != nil && len(r.Groups) > 0 {
				objects, owned = append(objects, object), append(owned, selection.Owned(cluster.ObjectOf(object))...)
			}
		}
	}
	for _, workload := range selection.Workloads {
		if (workload.Named || !hasEnded(workload.Object)) && !slices.Contains(owned, workload.Name()) {
			objects = append(objects, workload.Object)
		}
	}
	return objects
}

func hasEnded(object kube.Object) bool {
	pod, isPod := object.(*corev1.Pod)
	job, isJob := object.(*batchv1.Job)
	return isPod && pod.Status.Phase == corev1.PodSucceeded || isJob && job.Status.CompletionTime != nil
}

// soleRelease returns the release that all patched workloads and all operators with failing pods belong to, if there is one.
func soleRelease(result *Result, stored map[finding.Object]kube.Object) (release install.Release, helmRelease finding.Object) {
	names := slices.Clone(result.operators)
	for _, change := range result.Changes {
		if change.Target != ToCluster {
			names = append(names, change.Objects...)
		}
	}
	for _, name := range names {
		if own := install.ReleaseNamedBy(stored[name]); own.Name == "" || release.Name != "" && own != release {
			return install.Release{}, finding.Object{}
		}
		release, helmRelease = install.ReleaseNamedBy(stored[name]), flux.HelmReleaseOf(stored[name])
	}
	return release, helmRelease
}

// runRelease returns nil if the chart is not at hand.
func runRelease(ctx context.Context, job Job, name install.Release, chart string, flux finding.Object) (result *Result, err error) {
	record, err := helmstore.Latest(job.Target.Cluster, name.Namespace, name.Name)
	if err != nil {
		return nil, err
	}
	helm := &job.Options.Helm
	if chart == "" && helm.Repo != "" && record != nil {
		chart = record.Chart
	}
	job.Release, job.Inputs = &Release{Chart: chart, Flux: flux, Version: helm.Version}, []string{chart}
	job.Options.Namespace, helm.Release = name.Namespace, name.Name
	if record != nil {
		job.Release.Version = cmp.Or(helm.Version, record.ChartVersion)
	}
	if record != nil && record.HasValues && len(helm.Values.ValueFiles) == 0 {
		if record.Values == nil && chart != "" {
			return nil, fmt.Errorf("a snapshot does not hold the values of release %s; "+
				"give them with -f, as `helm get values %[1]s -n %s -o yaml` prints them", name.Name, name.Namespace)
		}
		job.Release.Values, helm.Values.ValueFiles = yamledit.Marshal(record.Values), []string{releaseValues}
	}
	if chart != "" {
		helm.Version = job.Release.Version
		return Run(ctx, job)
	}
	if record == nil || record.Source == nil || record.Source.Metadata == nil || len(record.Source.Metadata.Dependencies) > 0 {
		return nil, nil
	}
	folder, err := os.MkdirTemp("", "willrun-chart-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	// Helm saves the text that the defaults were read from, which a record does not keep.
	source := *record.Source
	source.Raw = append(slices.Clip(source.Raw), &common.File{Name: chartutil.ValuesfileName, Data: yamledit.Marshal(source.Values)})
	if job.Inputs[0], err = chartutil.Save(&source, folder); err != nil {
		return nil, fmt.Errorf("the chart of release %s: %w", name.Name, err)
	}
	return Run(ctx, job)
}

// asNewJob takes from a stored Job what the API server has made of its UID, so that it can be created again.
func asNewJob(plan *render.Plan, name finding.Object) {
	object := sent(plan, name)
	content := contentOf(object)
	if object.Source.File != "" || at(content, "spec", "manualSelector") == true {
		return
	}
	content = with(content, yamledit.Delete(yamledit.Path{"spec", "selector"}))
	for _, label := range []string{batchv1.ControllerUidLabel, "controller-uid"} {
		content = with(content, yamledit.Delete(yamledit.Path{"metadata", "labels", label}))
		content = with(content, yamledit.Delete(yamledit.Path{"spec", "template", "metadata", "labels", label}))
	}
	fresh, err := object.WithContent(content.(map[string]any))
	for i, step := range plan.Steps {
		if index := slices.Index(step.Objects, object); index >= 0 && err == nil {
			plan.Steps[i].Objects = slices.Replace(slices.Clone(step.Objects), index, index+1, fresh)
		}
	}
}
