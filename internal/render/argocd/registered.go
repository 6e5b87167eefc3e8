package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// destinationAsWritten has only the name or the server, unless it is Argo CD's own cluster.
func (app *application) destinationAsWritten() appset.Cluster {
	written := appset.Cluster{Name: app.spec.Destination.Name, Server: strings.TrimRight(app.spec.Destination.Server, "/")}
	if written.Name == appset.InClusterName || written.Server == appset.InClusterServer {
		return appset.Cluster{Name: appset.InClusterName, Server: appset.InClusterServer}
	}
	return written
}

func (app *application) registered() []appset.Cluster { return app.clusters(app.home.namespace) }

func (app *application) isDestination(cluster appset.Cluster) bool {
	if app.target.Server != "" {
		return strings.TrimRight(cluster.Server, "/") == app.target.Server
	}
	return cluster.Name == app.target.Name
}

// mayRunHere is false once the checked cluster is known as one of the others that Argo CD deploys to. An Argo CD that
// it has is then not the one that the Application belongs to.
func (app *application) mayRunHere(destination string, routed bool) bool {
	switch {
	case app.destination != "":
		return app.destinations.chosen == appset.InClusterName
	case routed:
		return app.is(app.place().Own, appset.InClusterName)
	}
	return destination == appset.InClusterName || !app.isElsewhere || app.destinations.chosen == appset.InClusterName
}

// requireRegistered refuses a destination that Argo CD certainly does not know. Left is nil unless it goes to another cluster.
func (app *application) requireRegistered(left *install.LeftApplication) error {
	at := app.Locate("spec.destination")
	if app.target.Server == appset.InClusterServer {
		if app.settings.refusesInCluster {
			return install.Refuse(finding.ArgoCDDestinationUnknown, at, "argocd-cm sets cluster.inClusterEnabled to false")
		}
		return nil
	}
	if app.env.Files.Surveying() || left != nil && len(left.Claimants) > 0 || !app.seesSecrets() {
		return nil
	}
	mayBe := func(cluster appset.Cluster) bool { return cluster.Unread || app.isDestination(cluster) }
	if slices.ContainsFunc(app.registered(), mayBe) || app.mayGetSecrets() {
		return nil
	}
	return install.Refuse(finding.ArgoCDDestinationUnknown, at, "Argo CD has no cluster %s in namespace %s",
		source.Redact(cmp.Or(app.target.Name, app.target.Server)), app.home.namespace)
}

// mayGetSecrets reports whether the input may yet give Argo CD a cluster Secret, as through an ExternalSecret.
func (app *application) mayGetSecrets() bool {
	secret := install.CoreKey("Secret", app.home.namespace, "")
	for key := range app.env.Cluster.Planned {
		if key.Namespace == secret.Namespace && key.Group != "" && strings.HasSuffix(key.Kind, "Secret") {
			return true
		}
	}
	return app.env.Out.MayBring(app.Key.String(), secret.GroupKind, secret.Namespace, "") != ""
}
