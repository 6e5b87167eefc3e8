package manifest

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// kubectl applies a folder's hidden files like any other. Most hidden files are some tool's settings, though, which nobody applies.

// toolFolders are the hidden folders of version control, CI, editors, package managers and caches.
var toolFolders = []string{
	".git", ".hg", ".svn", ".jj", ".bzr",
	".github", ".gitlab", ".gitea", ".forgejo", ".circleci", ".buildkite", ".woodpecker", ".tekton", ".lighthouse", ".azuredevops", ".ci",
	".idea", ".vscode", ".devcontainer", ".history", ".worktrees", ".trunk", ".task", ".taskfiles",
	".terraform", ".terragrunt-cache", ".venv", ".tox", ".direnv", ".devbox", ".mise", ".yarn", ".cache", ".kube", ".willrun",
}

// IsToolFolder reports whether a folder of this name, found in another, is left out.
func IsToolFolder(name string) bool {
	// A mounted ConfigMap has each file a second time, under ..data.
	return slices.Contains(toolFolders, name) || strings.HasPrefix(name, "..")
}

// settingsGroups have kinds that configure a program, and that no cluster serves.
var settingsGroups = []string{
	"snapshot.willrun", "profile.willrun", "kind.x-k8s.io", "k3d.io", "ctlptl.dev", "eksctl.io", "kuttl.dev", "backstage.io",
	"chainsaw.kyverno.io", "cli.kyverno.io", "test.gatekeeper.sh", "kustomize.config.k8s.io", "krew.googlecontainertools.github.com",
}

func (o *Object) isToBeInstalled() bool {
	// Nobody installs a Node, so a file that has one describes a cluster.
	describesCluster := o.GVK.Group == "" && (o.GVK.Kind == "Node" || o.GVK.Kind == "Config")
	named := o.Name != "" || gjson.GetBytes(o.JSON, "metadata.generateName").Exists()
	return named && !describesCluster && !slices.Contains(settingsGroups, o.GVK.Group)
}

var (
	errSettings = errors.New("it holds a tool's settings")
	typedLine   = regexp.MustCompile(`(?m)^(?:\{\s*)?["']?apiVersion["']?\s*:`)
)

// IsManifestIn reports whether a file that is found at any depth of a folder is to be read.
func IsManifestIn(folder, path string) bool {
	relative, _ := filepath.Rel(folder, path) // The walk has joined the two.
	return isManifestFile(path) && (!IsHidden(relative) || HasManifestExtension(path) && holdsManifests(path))
}

// holdsManifests reports whether a hidden file has objects to install, or is meant to and does not parse.
func holdsManifests(path string) bool {
	holds := false
	reader := Reader{Foreign: func(Document, *ForeignError) error { return nil }}
	err := reader.ReadFile(path, func(object *Object) error {
		if holds = object.isToBeInstalled(); !holds {
			return errSettings
		}
		return nil
	})
	if err == nil || errors.Is(err, errSettings) {
		return holds
	}
	// What cannot be read at all is an editor's lock, or macOS's metadata.
	data, _ := ReadBytes(path)
	text, _ := Text(path, data)
	return holds || typedLine.Match(text)
}

// IsHidden reports whether a path, from the folder that was named, has a part that starts with a dot.
func IsHidden(relative string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(relative, func(c rune) bool { return c == '/' || c == '\\' }), func(part string) bool {
		return strings.HasPrefix(part, ".") && part != "." && part != ".."
	})
}
