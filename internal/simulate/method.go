package simulate

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// kubectl's field managers.
const (
	kubectlServerSide = "kubectl"
	kubectlClientSide = "kubectl-client-side-apply"
)

// choice is how an object is taken to be sent, and how else it may be.
type choice struct {
	how, other install.Apply
	open       openQuestion
}

// openQuestion says why there are two ways.
type openQuestion int

const (
	settled openQuestion = iota
	// whichHelm is open on a first install. The verdict is Helm 4's.
	whichHelm
	// whichKubectl is open if the object does not show how kubectl has applied it.
	whichKubectl
	// whichRecord is open if an older snapshot does not say how Helm has applied the release.
	whichRecord
)

// applyOf says how an object is sent to the cluster as it stands. The method is never HelmAuto.
func (s *Simulation) applyOf(written *manifest.Object, step install.Step) install.Apply {
	id := s.originOf(written, step.Namespace).ID
	return s.choose(step.ApplyOf(written), step, s.server.Existing(id.GroupKind, id.Namespace, id.Name)).how
}

func (s *Simulation) choose(how install.Apply, step install.Step, held kube.Object) choice {
	if how.Manager == helmManager && step.Release != nil {
		how.Manager = helmManagerOf(held, *step.Release)
	}
	chosen := choice{how: withMethod(how, how.Method)}
	switch {
	case how.Method == install.HelmAuto:
		chosen = s.chooseForHelm(how, step, held)
	case how.Method == install.ClientSide && how.Presumed:
		chosen = s.chooseForKubectl(how, held)
	}
	for _, way := range []*install.Apply{&chosen.how, &chosen.other} {
		if way.Method == install.HelmPatch && way.ForceReplace && step.Release != nil && held != nil {
			if way.Method = install.Replace; step.Helm == 3 {
				way.Unknown = install.DropUnknown
			}
		}
	}
	return chosen
}

const helmManager = "helm"

// helmManagerOf returns the name under which a release's object was applied. Helm's is that of its program file, such as
// helm.exe or helm4. Flux's controller is another program than the user's.
func helmManagerOf(held kube.Object, release install.Release) string {
	if held == nil || install.ReleaseOwning(held) != release {
		return helmManager
	}
	var names []string
	for _, entry := range held.GetManagedFields() {
		if entry.Manager != "" && strings.Contains(entry.FieldsV1.GetRawString(), `"f:meta.helm.sh/release-name"`) {
			names = append(names, entry.Manager)
		}
	}
	if len(names) != 1 || names[0] == "helm-controller" || strings.HasPrefix(names[0], "kubectl") {
		return helmManager
	}
	return names[0]
}

func withMethod(how install.Apply, method install.Method) install.Apply {
	how.Method, how.Manager = method, cmp.Or(how.Manager, kubectlClientSide)
	if method == install.ServerSide && how.Manager == kubectlClientSide {
		how.Manager = kubectlServerSide
	}
	return how
}

// chooseForHelm follows getUpgradeServerSideValue of Helm's action package. Only Helm 4 makes a release server-side.
func (s *Simulation) chooseForHelm(how install.Apply, step install.Step, held kube.Object) choice {
	server, client := withMethod(how, install.ServerSide), withMethod(how, install.HelmPatch)
	record := s.recordOf(step.Application)
	switch {
	case record.method == helmstore.ServerSide, record.method == "" && manages(held, how.Manager, metav1.ManagedFieldsOperationApply):
		return choice{how: server}
	case record.method != "", manages(held, how.Manager, metav1.ManagedFieldsOperationUpdate) && step.Release != nil && !step.TakeOwnership:
		return choice{how: client}
	case record.current != nil:
		return choice{server, client, whichRecord}
	case how.Presumed:
		return choice{server, client, whichHelm}
	}
	return choice{how: server}
}

func manages(object kube.Object, manager string, operation metav1.ManagedFieldsOperationType) bool {
	return object != nil && slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == operation && entry.Subresource == ""
	})
}

// chooseForKubectl takes an object to be applied as it was before.
func (s *Simulation) chooseForKubectl(how install.Apply, held kube.Object) choice {
	server, client := withMethod(how, install.ServerSide), withMethod(how, install.ClientSide)
	if held == nil || s.sentBefore[cluster.IDOf(held)] != nil {
		return choice{client, server, whichKubectl}
	}
	if manages(held, server.Manager, metav1.ManagedFieldsOperationApply) {
		return choice{how: server}
	} else if last, _ := applied.Last(held); last != nil {
		return choice{how: client}
	}
	// What Flux or Helm has applied, the input is most likely a render of. A Namespace is often shared.
	appliers := slices.DeleteFunc(slices.Clone(held.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != ""
	})
	if len(appliers) == 1 && kube.KindOf(held) != namespaceKind {
		server.Manager, server.ForceConflicts = appliers[0].Manager, true
		return choice{server, client, whichKubectl}
	}
	return choice{client, server, whichKubectl}
}

// helmRecord is what Helm's storage says of the release that an application installs.
type helmRecord struct {
	// current is nil for a first install, and if the record was not read.
	current *helmstore.Release
	// method is how the last revision was applied, or "" if that is not known.
	method string
	// objects are those of the current revision, and order has their IDs.
	objects map[cluster.ID]helmstore.Object
	order   []cluster.ID
}

// recordOf reads a release's record once, before the install has changed it.
func (s *Simulation) recordOf(application string) *helmRecord {
	if record := s.records[application]; record != nil {
		return record
	}
	record := &helmRecord{objects: map[cluster.ID]helmstore.Object{}}
	s.records[application] = record
	steps := s.stepsOf(application)
	i := slices.IndexFunc(steps, func(step *install.Step) bool { return step.Release != nil })
	if i < 0 {
		return record
	}
	release := *steps[i].Release
	stored := install.Release{Name: release.Name, Namespace: storageOf(*steps[i])}
	// checkRelease reports a record that cannot be read.
	latest, _ := helmstore.Latest(s.cluster, stored.Namespace, stored.Name)
	if latest == nil || latest.Status == "uninstalled" {
		return record
	}
	if record.current, _ = currentRevision(s.cluster, stored); record.current == nil {
		return record
	}
	record.method = latest.ApplyMethod
	for _, object := range record.current.Objects {
		id := s.originOf(&manifest.Object{GVK: object.GVK(), Namespace: object.Namespace, Name: object.Name}, release.Namespace).ID
		if _, isServed := s.server.API(object.GVK()); !isServed && !kube.IsBuiltInGroup(id.Group) {
			id.Namespace = cmp.Or(id.Namespace, release.Namespace)
		}
		record.objects[id], record.order = object, append(record.order, id)
	}
	return record
}

func (s *Simulation) stepsOf(application string) []*install.Step {
	if s.steps == nil {
		s.steps = map[string][]*install.Step{}
		for i, step := range s.plan.Steps {
			s.steps[step.Application] = append(s.steps[step.Application], &s.plan.Steps[i])
		}
	}
	return s.steps[application]
}
