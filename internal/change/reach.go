package change

import (
	"bytes"
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// reach is how far a change can bear on the releases that it leaves unchanged.
type reach struct {
	on *cluster.Cluster
	// everywhere means that it may bear on all of them.
	everywhere bool
	// changed are the namespaces of the changed objects, and called those in which the pods there may call a Service.
	changed, called sets.Set[string]
	// takesRoom means that pods may take other room on the nodes than before.
	takesRoom bool
}

var (
	workloadKinds = []string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch", "CronJob.batch", "Pod"}
	// privateKinds mean nothing outside their namespace.
	privateKinds = []string{"ConfigMap", "HorizontalPodAutoscaler.autoscaling", "PodDisruptionBudget.policy"}
	// lentKinds may serve other namespaces, so only a new one is harmless.
	lentKinds = []string{"Secret", "ServiceAccount", "Role.rbac.authorization.k8s.io", "RoleBinding.rbac.authorization.k8s.io"}
	// laterLabel matches where a host's name has the namespace of a Service.
	laterLabel = regexp.MustCompile(`\.[a-z0-9-]+`)
)

func isOneOf(key install.Key, kinds ...[]string) bool {
	return slices.Contains(slices.Concat(kinds...), key.GroupKind.String())
}

// reachOn is worked out from the objects of the two plans.
func (c *Change) reachOn(on *cluster.Cluster) *reach {
	r := &reach{on: on, changed: sets.New[string](), called: sets.New[string]()}
	for _, application := range c.Applications {
		before, after := lastOfEach(c.earlier.applications[application.Name]), lastOfEach(c.today.applications[application.Name])
		r.everywhere = r.everywhere || application.Action != finding.Changed
		// What a controller is told may change what it does to others.
		isController := slices.ContainsFunc(c.today.applications[application.Name], func(one sent) bool {
			return one.key.Kind == "ClusterRoleBinding"
		})
		for key, is := range after {
			if was, existed := before[key]; !existed {
				r.add(key, isOneOf(key, privateKinds, lentKinds) && !isController && !c.today.isForOthers(key))
			} else if c.differing[key] {
				r.addChanged(was, is, isController || c.today.isForOthers(key))
			}
		}
		for key := range before {
			if _, stays := after[key]; !stays {
				r.add(key, isOneOf(key, privateKinds) && !isController && !c.earlier.isForOthers(key))
			}
		}
	}
	for _, one := range c.today.objects {
		if r.changed.Has(one.key.Namespace) && isOneOf(one.key, workloadKinds, privateKinds) {
			for _, label := range laterLabel.FindAll(one.JSON, -1) {
				r.called.Insert(string(label[1:]))
			}
		}
	}
	return r
}

// isForOthers reports whether an object is a ConfigMap that no workload or Flux resource beside it names. It may hold the
// parameters of a policy, or the settings of a controller.
func (r *revision) isForOthers(key install.Key) bool {
	return key.Kind == "ConfigMap" && !slices.ContainsFunc(r.objects, func(one sent) bool {
		isReader := one.key.Namespace == key.Namespace && (isOneOf(one.key, workloadKinds) || strings.Contains(one.key.Group, "fluxcd."))
		return isReader && bytes.Contains(one.JSON, []byte(`"`+key.Name+`"`))
	})
}

func (r *reach) add(key install.Key, staysInNamespace bool) {
	r.everywhere = r.everywhere || !staysInNamespace || key.Namespace == "" || key.Namespace == metav1.NamespaceSystem
	r.takesRoom = r.takesRoom || key.Kind == "HorizontalPodAutoscaler"
	r.changed.Insert(key.Namespace)
}

func (r *reach) addChanged(was, is sent, servesOthers bool) {
	isSameWithout := func(parts ...func(outline)) bool {
		return reflect.DeepEqual(outlineOf(was, parts...), outlineOf(is, parts...))
	}
	isWorkload := isOneOf(is.key, workloadKinds)
	switch {
	case isSameWithout(versions) && !isWorkload:
		return
	case isSameWithout(versions, room):
		r.add(is.key, true)
	default:
		r.add(is.key, !servesOthers && isSameWithout(versions, room, settings))
	}
	// New pods need room beside those that they replace.
	isReplaced := r.on.Get(is.key.GroupKind, is.key.Namespace, is.key.Name) != nil
	r.takesRoom = r.takesRoom || isWorkload && (isReplaced || !isSameWithout(versions, settings))
}

// includes reports whether the change may bear on a release, or that on the change, other than through what Needs adds.
func (r *reach) includes(job helm.Job) bool {
	if r.everywhere || r.changed.Has(job.Release.Namespace) || r.called.Has(job.Release.Namespace) {
		return true
	}
	if record := recordOf(r.on, job); record != nil && r.includesInstalled(record) {
		return true
	}
	// The release may install into a changed namespace, look an object up there, or call a Service there.
	var mentions []string
	for namespace := range r.changed {
		if !job.Mentions(namespace) {
			continue
		}
		mentions = append(mentions, `"`+namespace+`"`, "namespace: "+namespace+"\n", "."+namespace+".svc")
		for _, end := range []string{":", "/", `"`, `\n`, ","} {
			mentions = append(mentions, "."+namespace+end)
		}
		mentions = append(mentions, `"`+namespace+"/", "namespace: "+namespace+`\n`)
	}
	return len(mentions) > 0 && job.Mentions(mentions...)
}

// includesInstalled is true of a release with objects in reach, and of one whose pods the cluster does not show where room counts.
func (r *reach) includesInstalled(record *helmstore.Release) bool {
	return r.takesRoom && len(record.Objects) == 0 || slices.ContainsFunc(record.Objects, func(object helmstore.Object) bool {
		kind, namespace := object.GVK().GroupKind(), cmp.Or(object.Namespace, record.Namespace)
		isMissing := r.takesRoom && strings.HasSuffix(kind.String(), ".apps") && r.on.Get(kind, namespace, object.Name) == nil
		return isMissing || r.changed.Has(namespace) || r.called.Has(namespace)
	})
}
