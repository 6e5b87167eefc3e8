package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/appset"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// destinations settles which of Argo CD's clusters the checked one is.
type destinations struct {
	// met lists those to which Applications deploy anything but Applications.
	met []string
	// chosen is "" until it is settled, and used is set once an Application has gone there.
	chosen string
	used   bool
	place  *install.Place
	// routed is set once Applications go by the fleet's names, and guessed once one has been placed without them.
	routed, guessed bool
}

func (d *destinations) foresee(surveyed destinations) {
	d.routed = d.routed || surveyed.routed
	if slices.Contains(surveyed.met, appset.InClusterName) {
		d.chosen = appset.InClusterName
	}
}

// clusters lists the cluster Secrets in Argo CD's namespace.
func (r *renderer) clusters(namespace string) []appset.Cluster {
	var clusters []appset.Cluster
	for _, secret := range r.all(coreKey("Secret", "", "").GroupKind, namespace) {
		var held struct{ Metadata commonMetadata }
		if json.Unmarshal(secret.JSON, &held) != nil || held.Metadata.Labels["argocd.argoproj.io/secret-type"] != "cluster" {
			continue
		}
		data := dataOf(secret)
		clusters = append(clusters, appset.Cluster{
			Name: cmp.Or(data["name"].text, secret.Name), Server: cmp.Or(data["server"].text, "https://"+secret.Name), Project: data["project"].text,
			Labels: held.Metadata.Labels, Annotations: held.Metadata.Annotations,
		})
	}
	return r.withStated(clusters)
}

func isInClusterServer(server string) bool { return strings.HasPrefix(server, appset.InClusterServer) }

// destinationName gives one name to a cluster, whether it is named or addressed.
func (app *application) destinationName(nameOrServer string) string {
	nameOrServer = strings.TrimSuffix(nameOrServer, "/")
	if nameOrServer == appset.InClusterName || isInClusterServer(nameOrServer) {
		return appset.InClusterName
	}
	for _, cluster := range app.clusters(app.key.namespace) {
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
func (app *application) syncToDestination() error {
	state := &app.destinations
	own := app.destinationName(cmp.Or(app.spec.Destination.Name, app.spec.Destination.Server))
	if flag := app.options.Destination; flag != "" {
		state.chosen = app.destinationName(flag)
	}
	routed, left := app.route(own)
	elsewhere := app.survey == nil && (left != nil || !routed && state.chosen != "" && state.chosen != own)
	before := *app.plan
	var objects []*manifest.Object
	var err error
	if !elsewhere || own == appset.InClusterName {
		objects, err = app.manifests()
	}
	delivered := slices.DeleteFunc(slices.Clone(objects), func(object *manifest.Object) bool { return !belongsToInstaller(object.GVK.GroupKind()) })
	if len(delivered) == 0 && !slices.Contains(state.met, own) {
		state.met = append(state.met, own)
	}
	switch {
	case elsewhere && len(delivered) > 0:
		return app.sync(delivered)
	case elsewhere && routed:
		left.Unseen = fellShort(before, *app.plan, err)
		*app.plan = before
		app.plan.Routing.Left = append(app.plan.Routing.Left, *left)
		return nil
	case elsewhere && app.options.Destination != "":
		*app.plan = before
		app.addNote("Applications for %s are left out", own)
		return nil
	case elsewhere:
		*app.plan = before
		app.plan.Gaps = append(app.plan.Gaps, otherDestinationGap(own, state.chosen))
		return nil
	}
	if len(delivered) == 0 {
		state.chosen = own
	}
	state.used, app.plan.Routing.Taken = true, append(app.plan.Routing.Taken, app.routedTo(own))
	if err != nil || objects == nil {
		return err
	}
	if len(objects) == 0 {
		// Not addGap: it has been seen to bring nothing that the others could need.
		app.plan.Gaps = append(app.plan.Gaps, finding.Gap{What: app.key.String(), Why: "its sources hold no object", Blocking: true})
	}
	return app.sync(objects)
}

// checkDestination refuses a --destination that left every Application out.
func (r *renderer) checkDestination() error {
	switch flag := source.Redact(r.options.Destination); {
	case flag == "" || r.destinations.used || len(r.plan.Unseen) > 0:
		return nil
	case len(r.destinations.met) == 0:
		return fmt.Errorf("--destination %s: no input is an Argo CD Application", flag)
	default:
		return fmt.Errorf("--destination %s: the Applications go to %s", flag, strings.Join(r.destinations.met, ", "))
	}
}

func otherDestinationGap(other, chosen string) finding.Gap {
	return finding.Gap{
		What: "Applications for " + other, Blocking: true,
		Why: "those for " + chosen + " were checked; say with --destination which of the two this cluster is",
	}
}

// fellShort reports whether the render that led from one plan to the next has left something unseen.
func fellShort(before, after Plan, err error) bool {
	return err != nil || len(after.Unseen) > len(before.Unseen) || finding.HasError(after.Findings[len(before.Findings):])
}
