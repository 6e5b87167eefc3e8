// Package argocd holds `check` against the real Argo CD.
package argocd

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/willrun/willrun/internal/testenv/controlplane"
	"github.com/willrun/willrun/internal/testenv/installers"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

// whySkipped is "" where the test has a network namespace of its own.
var whySkipped = "needs a network namespace, which only Linux has"

func TestArgoCD(t *testing.T) {
	if whySkipped != "" {
		t.Skip(whySkipped)
	}
	installers.Run(t, &argoCD{}, "0-5,1300")
}

// argoCD is the installer of one batch, whose scenarios are folders of one repository.
type argoCD struct {
	plane  *controlplane.ControlPlane
	git    *rendertest.GitServer
	inputs string
	// awaitsChildren is set if argocd-cm gives an Application a health.
	started, awaitsChildren bool
	// commits make each commit when it is first asked for, which is after every scenario has written its files.
	commits [2]func() string
}

func (a *argoCD) Start(t *testing.T, plane *controlplane.ControlPlane) {
	*a = argoCD{plane: plane, git: rendertest.NewGitServer(t), inputs: t.TempDir()}
	for i := range a.commits {
		a.commits[i] = sync.OnceValue(func() string {
			commit := a.git.Commit(t, fmt.Sprintf("-- commit --\n%d\n", i))
			rendertest.Git(t, a.git.Folder, "tag", revision(i))
			return commit
		})
	}
}

func revision(commit int) string { return fmt.Sprint("commit-", commit) }

const applicationHealth = `hs = {status = "Progressing"}
if obj.status ~= nil and obj.status.health ~= nil then hs.status = obj.status.health.status end
return hs`

// start gives each fifty seeds, which share a control plane, their own argocd-cm.
func (a *argoCD) start(t *testing.T, seed int) {
	batch := seed / 50
	settings := map[string]string{
		"application.sync.impersonation.enabled":  "true",
		"application.sync.impersonation.enforced": "false",
		"application.resourceTrackingMethod":      []string{"annotation", "annotation+label", "annotation", "label"}[batch%4],
		"resource.exclusions":                     "[{apiGroups: [''], kinds: [PodTemplate]}]",
	}
	if a.started, a.awaitsChildren = true, batch%2 == 1; a.awaitsChildren {
		settings["resource.customizations.health.argoproj.io_Application"] = applicationHealth
	}
	text, _ := json.Marshal(settings)
	options := controlplane.ArgoCD{Settings: string(text), Schemas: []string{"appproject"}}
	if batch%10 == 0 {
		options.Schemas = append(options.Schemas, "application")
	}
	a.plane.StartArgoCD(t, options)
}

func (a *argoCD) Prepare(t *testing.T, s *installers.Scenario) installers.Application {
	if !a.started {
		a.start(t, s.Seed)
	}
	return generate(a, s)
}

func (app *application) Write(t *testing.T, commit int) installers.Check {
	folder := filepath.Join(app.git.Folder, app.Name)
	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	rendertest.Write(t, folder, app.files(commit))
	rendertest.Write(t, app.inputs, "-- "+app.Name+".yaml --\n"+app.resources(commit).YAML())
	input := filepath.Join(app.inputs, app.Name+".yaml")
	return installers.Check{Arguments: []string{input, "--offline", "--source", app.git.Repository + "=" + app.git.Folder}}
}
