package argocd

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

const secretTypeLabel = "argocd.argoproj.io/secret-type"

// destinations settles which of Argo CD's clusters the checked one is.
type destinations struct {
	// last is the latest Application for the checked cluster, or nil.
	last *application
	// met lists those to which Applications deploy anything but Applications.
	met []string
	// chosen is "" until it is settled, and used is set once an Application has gone there.
	chosen string
	used   bool
	place  *install.Place
	// routed is set once Applications go by the fleet's names, and guessed once one has been placed without them.
	routed, guessed bool
}

// clusters lists the cluster Secrets in Argo CD's namespace.
func (c controller) clusters(namespace string) []appset.Cluster {
	var clusters []appset.Cluster
	for _, secret := range c.env.Cluster.All(install.CoreKey("Secret", "", "").GroupKind, namespace) {
		var held struct{ Metadata install.Metadata }
		if json.Unmarshal(secret.JSON, &held) != nil || held.Metadata.Labels[secretTypeLabel] != "cluster" {
			continue
		}
		data := install.DataOf(secret)
		clusters = append(clusters, appset.Cluster{
			Name: cmp.Or(data["name"].Text, secret.Name), Server: cmp.Or(data["server"].Text, "https://"+secret.Name),
			Project: data["project"].Text, Namespaces: commaList(data["namespaces"].Text), Unread: data["server"].Hidden,
			Labels: held.Metadata.Labels, Annotations: held.Metadata.Annotations,
		})
	}
	return c.withStated(clusters)
}

func isInClusterServer(server string) bool { return strings.HasPrefix(server, appset.InClusterServer) }

// destinationName gives one name to a cluster, whether it is named or addressed.
func (app *application) destinationName(nameOrServer string) string {
	nameOrServer = strings.TrimSuffix(nameOrServer, "/")
	if nameOrServer == appset.InClusterName || isInClusterServer(nameOrServer) {
		return appset.InClusterName
	}
	for _, cluster := range app.clusters(app.Key.Namespace) {
		if cluster.Name == nameOrServer && cluster.Server == appset.InClusterServer {
			return appset.InClusterName
		} else if strings.TrimSuffix(cluster.Server, "/") == nameOrServer {
			return cluster.Name
		}
	}
	return source.Redact(nameOrServer)
}

// syncToDestination syncs an Application that goes to the checked cluster. Of one that stays with Argo CD while
// another cluster is checked, only the Applications that it delivers count.
func (app *application) syncToDestination() ([]install.Step, error) {
	state := app.destinations
	own := app.destinationName(cmp.Or(app.spec.Destination.Name, app.spec.Destination.Server))
	if flag := app.destination; flag != "" {
		state.chosen = app.destinationName(flag)
	}
	routed, left := app.route(own)
	elsewhere := !app.env.Files.Surveying() && (left != nil || !routed && state.chosen != "" && state.chosen != own)
	app.isElsewhere, app.target = elsewhere, app.destinationAsWritten()
	before := app.env.Out.Mark()
	app.findHome(app.mayRunHere(own, routed))
	app.readSettings()
	if err := app.requireRegistered(left); err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	var err error
	if !elsewhere || own == appset.InClusterName {
		app.readProject()
		app.checkProject()
		objects, err = app.manifests()
		app.checkControls()
	}
	if limit.IsExceeded(err) {
		return nil, err
	}
	delivered := slices.DeleteFunc(slices.Clone(objects), func(object *manifest.Object) bool {
		return !app.env.Installers.Own(object.GVK.GroupKind())
	})
	if len(delivered) == 0 && !slices.Contains(state.met, own) {
		state.met = append(state.met, own)
	}
	switch {
	case elsewhere && len(delivered) > 0:
		return app.sync(delivered)
	case elsewhere && routed:
		added := app.env.Out.Since(before)
		left.Unseen = err != nil || len(added.Unseen) > 0 || finding.HasError(added.Findings)
		app.env.Out.Undo(before)
		app.env.Out.Routing.Left = append(app.env.Out.Routing.Left, *left)
		return nil, nil //nolint:nilerr // The cluster that it goes to reports the error.
	case elsewhere && app.destination != "":
		app.env.Out.Undo(before)
		app.env.Out.AddNote("Applications for %s are left out", own)
		return nil, nil
	case elsewhere:
		app.env.Out.Undo(before)
		app.env.Out.AddGap(otherDestinationGap(own, state.chosen))
		return nil, nil
	}
	if len(delivered) == 0 {
		state.chosen = own
	}
	state.used, state.last = true, app
	app.env.Out.Routing.Taken = append(app.env.Out.Routing.Taken, app.routedTo(own))
	if err != nil || objects == nil {
		return nil, err
	}
	if len(objects) == 0 && (!app.isAutomated() || !app.spec.SyncPolicy.Automated.AllowEmpty) {
		app.env.Out.AddWarning(finding.ArgoCDDeploysNothing, app.Identity(), app.Locate(app.sources[0].field), "its sources hold no object")
	}
	return app.sync(objects)
}

func blockingGap(code finding.Code, resource *install.Resource, why string) finding.Gap {
	return finding.Gap{Code: code, Subject: resource.Identity(), What: resource.Key.String(), Why: why, Blocking: true}
}

func otherDestinationGap(other, chosen string) finding.Gap {
	return finding.Gap{
		Code: finding.OtherCluster, Subject: finding.Object{Kind: finding.ClusterKind, Name: other}, Blocking: true,
		What: "Applications for " + other,
		Why:  "those for " + chosen + " were checked; say with --destination which of the two this cluster is",
	}
}
