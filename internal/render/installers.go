package render

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/argocd"
	"github.com/willrun/willrun/internal/render/flux"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/helmfile"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
)

// newInstallers lists every installer. A new one is a package that implements install.Installer, and a line here.
func newInstallers(charts *helm.Installer, destination string) install.Installers {
	return install.Installers{
		charts,
		kustomize.Installer{},
		helmfile.Installer{},
		argocd.New(destination),
		flux.New(),
	}
}

// installers answers what does not depend on a render. It installs nothing, so it never changes.
var installers = newInstallers(&helm.Installer{}, "")

// SourcesOf says how `fix` reaches what a resource or a file installs. It is empty if no installer knows the name.
func SourcesOf(name finding.Object) install.Sources {
	for _, one := range installers {
		if sources := one.Sources(name); sources != nil {
			return *sources
		}
	}
	return install.Sources{}
}

// HasInstaller reports whether an installer would put an object of the cluster back as it is in its sources.
func HasInstaller(object kube.Object) bool {
	return slices.ContainsFunc(installers, func(one install.Installer) bool { return one.HasInstalled(object) })
}
