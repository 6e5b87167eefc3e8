//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	installer "github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/testenv/gitops"
)

// measureSince changes the image of one release, and then its replicas too. It checks each change on an empty cluster, and on one
// that has all releases installed.
func measureSince(w *workspace) (figures []figure, err error) {
	r := gitops.Repository{Dir: filepath.Join(w.scratch, "since"), Kind: gitops.HelmRelease, Apps: *releases, Charts: *charts}
	if err := r.Write(); err != nil {
		return nil, err
	}
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=bench -c user.email=bench@example.com commit -qm base")
	commit.Dir, commit.Stderr = r.Dir, os.Stderr
	installed := filepath.Join(w.scratch, "installed.yaml")
	install := func(to io.Writer) error { return writeInstalled(to, r) }
	if err := errors.Join(commit.Run(), writeFile(installed, install), r.WriteApp(r.Apps-1, 2)); err != nil {
		return nil, err
	}
	w.folder = r.Dir
	defer func() { w.folder = "" }()
	file := filepath.Join(r.Dir, gitops.Fleet, gitops.Name(r.Apps-1)+".yaml")
	newImage, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	changes := []struct {
		about string
		text  []byte
	}{{"an image", newImage}, {"replicas", bytes.Replace(newImage, []byte("replicaCount: 2"), []byte("replicaCount: 3"), 1)}}
	for _, on := range []struct {
		about, snapshot string
		most            float64
	}{{"none installed", filepath.Join(r.Dir, gitops.ClusterFile), 0.5}, {"all installed", installed, 0.1}} {
		arguments := []string{"check", gitops.Fleet, "--snapshot", on.snapshot, "--offline", "-o", "json"}
		for _, source := range r.Sources() {
			arguments = append(arguments, "--source", source)
		}
		whole := func() (measurement, error) { return w.measure(*willrun, arguments...) }
		own := func() (measurement, error) { return w.checkChange(arguments, gitops.Name(r.Apps-1)) }
		for _, change := range changes {
			if err := os.WriteFile(file, change.text, 0o600); err != nil {
				return figures, err
			}
			pairs, err := inTurn(*runs, own, whole)
			if err != nil {
				return figures, err
			}
			work := fmt.Sprintf("--since, %s in 1 of %d releases, %s", change.about, r.Apps, on.about)
			figures = append(figures, medianRatio(work, pairs, "a whole check", on.most))
		}
	}
	return figures, nil
}

// checkChange fails unless the change passes, and restarts a workload in one namespace.
func (w *workspace) checkChange(arguments []string, namespace string) (measurement, error) {
	own, err := w.measure(*willrun, append(arguments, "--since", "HEAD")...)
	if err != nil {
		return own, err
	}
	report, err := os.ReadFile(w.output)
	restarts := gjson.GetBytes(report, "clusters.0.changes.applications.#.restarts.0.namespace").Array()
	if err != nil || own.exitCode != 0 || len(restarts) != 1 || restarts[0].Str != namespace {
		return own, errors.Join(err, fmt.Errorf("--since exits %d, and finds restarts in %v", own.exitCode, restarts))
	}
	return own, nil
}

type content = map[string]any

// writeInstalled writes the repository's cluster with each release's objects, the pods of its Deployments, and Helm's record.
func writeInstalled(to io.Writer, r gitops.Repository) error {
	empty, err := os.ReadFile(filepath.Join(r.Dir, gitops.ClusterFile))
	if err != nil {
		return err
	}
	out := bytes.NewBuffer(empty)
	put := func(object any) {
		line, _ := json.Marshal(object) // It holds only JSON's own types.
		fmt.Fprintf(out, "---\n%s\n", line)
	}
	for app := range r.Apps {
		release := installer.Release{Name: gitops.Name(app), Namespace: gitops.Name(app)}
		arguments := r.TemplateArguments(app)
		text, err := exec.Command(*helm, append(arguments, "--include-crds", "--no-hooks")...).Output()
		objects, parseErr := manifest.Reader{Generated: true}.Parse(release.Name, text)
		description, readErr := manifest.ReadBytes(filepath.Join(arguments[2], "Chart.yaml"))
		chart, chartErr := manifest.ParseDocument("Chart.yaml", description)
		labels, annotations := release.Marks()
		objects, markErr := installer.WithMetadata(objects, labels, annotations)
		if err := errors.Join(err, parseErr, readErr, chartErr, markErr); err != nil {
			return err
		}
		record := helmstore.Release{
			Name: release.Name, Namespace: release.Namespace, Revision: 1, Status: "deployed", ApplyMethod: helmstore.ServerSide,
			Chart: gjson.GetBytes(chart.JSON, "name").Str, ChartVersion: gjson.GetBytes(chart.JSON, "version").Str,
		}
		put(content{"apiVersion": "v1", "kind": "Namespace", "metadata": content{"name": release.Namespace}})
		for _, object := range objects {
			held, err := object.Unstructured()
			if err != nil {
				return err
			}
			held.SetNamespace(installer.KeyOf(object, release.Namespace).Namespace)
			if put(held); !installer.IsCRD(object) {
				record.Objects = append(record.Objects, helmstore.Object{
					APIVersion: held.GetAPIVersion(), Kind: held.GetKind(), Namespace: object.Namespace, Name: object.Name,
				})
			}
			for replica := range gjson.GetBytes(object.JSON, "spec.replicas").Int() {
				if object.GVK.Kind == "Deployment" {
					put(podOf(object, release.Namespace, app*2+int(replica)))
				}
			}
		}
		put(recordOf(record))
	}
	_, err = out.WriteTo(to)
	return err
}

func podOf(deployment *manifest.Object, namespace string, number int) content {
	template := gjson.GetBytes(deployment.JSON, kube.TemplatePath("Deployment"))
	spec, _ := template.Get("spec").Value().(content)
	spec["nodeName"] = fmt.Sprint("worker-", number%50)
	name := fmt.Sprint(deployment.Name, "-", number)
	return content{
		"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": content{"phase": "Running"},
		"metadata": content{"name": name, "namespace": namespace, "labels": template.Get("metadata.labels").Value()},
	}
}

// recordOf is Helm's Secret as a snapshot keeps it.
func recordOf(release helmstore.Release) content {
	summary, _ := json.Marshal(release) // It holds only JSON's own types.
	return content{
		"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
		"metadata": content{
			"name": "sh.helm.release.v1." + release.Name + ".v1", "namespace": "flux-system",
			"labels":      content{"owner": "helm", "name": release.Name, "version": "1", "status": release.Status},
			"annotations": content{helmstore.SummaryAnnotation: string(summary)},
		},
	}
}
