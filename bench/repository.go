//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/willrun/willrun/internal/testenv/gitops"
)

// repository writes a GitOps repository, unless it is there.
func (w *workspace) repository(kind gitops.Kind, apps int, publicCharts string) (gitops.Repository, error) {
	name := fmt.Sprintf("%d-%s", apps, kind)
	if publicCharts != "" {
		name += "-public"
	}
	r := gitops.Repository{Dir: filepath.Join(w.clusters, name), Kind: kind, Apps: apps, Charts: publicCharts}
	if _, err := os.Stat(r.Dir); err == nil {
		return r, nil
	}
	part := r
	part.Dir += ".part"
	if err := errors.Join(os.RemoveAll(part.Dir), part.Write()); err != nil {
		return r, err
	}
	return r, os.Rename(part.Dir, r.Dir)
}

// checkRepository fails unless each application has a workload whose pods are all placed, so that no early refusal passes for speed.
func (w *workspace) checkRepository(r gitops.Repository) (measurement, error) {
	m, err := w.measure(*willrun, append(r.CheckArguments(), "-o", "json")...)
	if err != nil {
		return m, err
	}
	text, err := os.ReadFile(w.output)
	if err != nil {
		return m, err
	}
	var report struct {
		Clusters []struct {
			Workloads []struct {
				Namespace      string
				Wanted, Placed int
			}
		}
	}
	if err := json.Unmarshal(text, &report); err != nil {
		return m, err
	}
	runs := map[string]bool{}
	for _, cluster := range report.Clusters {
		for _, workload := range cluster.Workloads {
			if workload.Placed > 0 && workload.Placed == workload.Wanted {
				runs[workload.Namespace] = true
			}
		}
	}
	for app := range r.Apps {
		if !runs[gitops.Name(app)] {
			return m, fmt.Errorf("the pods of %s %s were not placed", r.Kind, gitops.Name(app))
		}
	}
	return m, nil
}

func measureReleases(w *workspace) ([]figure, error) {
	r, err := w.repository(gitops.HelmRelease, *releases, *charts)
	if err != nil {
		return nil, err
	}
	own, err := w.checkRepository(r)
	if err != nil {
		return nil, err
	}
	var peer measurement
	for app := range r.Apps {
		one, err := w.measureOnce(exec.Command(*helm, r.TemplateArguments(app)...))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", *helm, err)
		}
		peer.cpu, peer.peakBytes = peer.cpu+one.cpu, max(peer.peakBytes, one.peakBytes)
	}
	work := fmt.Sprintf("%d HelmReleases with values", r.Apps)
	return []figure{cpuRatio(work, own, "helm template of each", peer, 1), peakMemory("the same", own, 400)}, nil
}

// measureApplications gives every HelmRelease the same chart, since a few large charts would hide the growth.
func measureApplications(w *workspace) (figures []figure, err error) {
	for _, kind := range gitops.Kinds {
		var tenth measurement
		for i, apps := range []int{max(*applications/100, 1), max(*applications/10, 1), *applications} {
			r, err := w.repository(kind, apps, "")
			if err != nil {
				return figures, err
			}
			whole, err := w.checkRepository(r)
			if err != nil {
				return figures, err
			}
			if i > 0 {
				figures = append(figures, cpuRatio(fmt.Sprintf("%d %ss", apps, kind), whole, "a tenth", tenth, 12))
			}
			tenth = whole
		}
	}
	return figures, nil
}
