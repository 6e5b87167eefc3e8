package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
)

var claimKind = cluster.KindFor[corev1.PersistentVolumeClaim]()

// mostAtStake is how many claims or objects a message names.
const mostAtStake = 5

// losses knows what the deletions of an install take along.
type losses struct {
	*Simulation
	// former has the objects that the install has changed or deleted, and those of an earlier revision, by namespace.
	former  map[string][]cluster.ID
	earlier map[cluster.ID]install.Earlier
	// deleted are those that the installer deletes by name, and needed those that the inputs still have.
	deleted, needed map[cluster.ID]bool
}

// reportDataLoss names the data that goes with each deleted claim, namespace and CRD, and with the owner of a claim.
func (s *Simulation) reportDataLoss() {
	if len(s.removals)+len(s.plan.Earlier) == 0 {
		return
	}
	l := s.newLosses()
	said := map[cluster.ID]bool{}
	for _, removed := range s.removals {
		if removed.Cause != finding.Contained && !said[removed.id] {
			said[removed.id] = true
			l.report(removed)
		}
	}
	for _, earlier := range s.plan.Earlier {
		id := cluster.ID(earlier.Key)
		holdsData := id.GroupKind == claimKind || id.GroupKind == namespaceKind || id.GroupKind == definitionKind
		if earlier.MovedTo != "" && !said[id] && holdsData {
			s.warnOfMove(earlier)
		}
	}
}

func (s *Simulation) newLosses() *losses {
	l := &losses{
		Simulation: s, former: map[string][]cluster.ID{}, earlier: map[cluster.ID]install.Earlier{},
		deleted: map[cluster.ID]bool{}, needed: map[cluster.ID]bool{},
	}
	for _, earlier := range s.plan.Earlier {
		l.earlier[cluster.ID(earlier.Key)] = earlier
		l.former[earlier.Key.Namespace] = append(l.former[earlier.Key.Namespace], cluster.ID(earlier.Key))
	}
	for id, object := range s.before {
		if _, isListed := l.earlier[id]; object != nil && !isListed {
			l.former[id.Namespace] = append(l.former[id.Namespace], id)
		}
	}
	for _, ids := range l.former {
		slices.SortFunc(ids, func(a, b cluster.ID) int { return cmp.Compare(a.String(), b.String()) })
	}
	for _, removed := range s.removals {
		l.deleted[removed.id] = l.deleted[removed.id] || removed.Cause != finding.Contained
	}
	for _, sent := range s.input() {
		l.needed[sent.ID] = true
	}
	return l
}

// object is as the cluster had it, or else as the earlier revision has it. It may be nil.
func (l *losses) object(id cluster.ID) kube.Object {
	if held := l.atStart(id); held != nil {
		return held
	} else if earlier, isEarlier := l.earlier[id]; isEarlier {
		return asWritten(earlier)
	}
	return nil
}

func (l *losses) report(removed removal) {
	var stake string
	var isLost bool
	switch object := l.object(removed.id).(type) {
	case nil:
	case *corev1.PersistentVolumeClaim:
		stake, isLost = l.inClaim(object)
	case *corev1.Namespace:
		stake, isLost = l.inNamespace(object.Name)
	case *apiextensionsv1.CustomResourceDefinition:
		stake, isLost = l.ofDefinition(schema.GroupKind{Group: object.Spec.Group, Kind: object.Spec.Names.Kind})
	default:
		stake, isLost = l.inClaims(l.ownedClaims(object))
	}
	if stake == "" {
		return
	}
	found := finding.Finding{
		Code: finding.DataDeleted, Severity: finding.Warning, Stage: finding.Apply,
		Object: removed.Object, Application: removed.Application,
	}
	why := "since it has left the source"
	if removed.Cause == finding.Forced {
		why = "to make it again with the change"
		found.Advice = "Undo the change of the immutable field, or copy the data to a new object first."
	}
	if found.Message = fmt.Sprintf("%s deletes it %s; %s", cmp.Or(removed.Application, "the install"), why, stake); isLost {
		found.Severity = finding.Error
	}
	if removed.Presumed {
		found.Message += ". The cluster does not show it, but the earlier revision installs it"
	}
	l.result.Findings = append(l.result.Findings, found)
}

// inClaim and the like say what is at stake, or "" if nothing is, and whether it is lost for good.
func (l *losses) inClaim(claim *corev1.PersistentVolumeClaim) (stake string, isLost bool) {
	volume := prose.OneLine("its volume " + claim.Spec.VolumeName + sizeOf(claim))
	// Pending is also the default of a claim that no server has stored.
	isStored := !l.cluster.HandWritten && l.atStart(cluster.IDOf(claim)) != nil
	switch {
	case isStored && claim.Status.Phase == corev1.ClaimPending && claim.Spec.VolumeName == "":
		return "", false
	case l.isRetained(claim):
		return volume + " is retained, but no new claim binds to it until somebody releases it", false
	}
	return "the data on " + volume + " is lost", true
}

func sizeOf(claim *corev1.PersistentVolumeClaim) string {
	if size := claim.Spec.Resources.Requests.Storage(); !size.IsZero() {
		return " (" + size.String() + ")"
	}
	return ""
}

func (l *losses) isRetained(claim *corev1.PersistentVolumeClaim) bool {
	if name := claim.Spec.VolumeName; name != "" {
		// A volume's policy may have been changed by hand, so its class does not tell.
		volume, _ := l.object(cluster.ID{GroupKind: cluster.KindFor[corev1.PersistentVolume](), Name: name}).(*corev1.PersistentVolume)
		return volume != nil && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
	}
	return slices.ContainsFunc(cluster.List[storagev1.StorageClass](l.cluster, ""), func(class *storagev1.StorageClass) bool {
		name := claim.Spec.StorageClassName
		isOwn := name != nil && *name == class.Name || name == nil && volumeutil.IsDefaultAnnotation(class.ObjectMeta)
		return isOwn && ptr.Deref(class.ReclaimPolicy, "") == corev1.PersistentVolumeReclaimRetain
	})
}

func (l *losses) inClaims(claims []*corev1.PersistentVolumeClaim) (stake string, isLost bool) {
	var lost, retained []string
	for _, claim := range claims {
		if stake, isLost := l.inClaim(claim); isLost {
			lost = append(lost, claim.Name+sizeOf(claim))
		} else if stake != "" {
			retained = append(retained, claim.Name+sizeOf(claim))
		}
	}
	noun := func(names []string) string {
		return map[bool]string{true: "claim ", false: "claims "}[len(names) == 1] + prose.Few(names, mostAtStake)
	}
	switch {
	case len(lost) > 0:
		return "the data in the " + noun(lost) + " is lost", true
	case len(retained) > 0:
		return "it takes the " + noun(retained) + " along, and their volumes are retained", false
	}
	return "", false
}

// ownedClaims are those that the garbage collector deletes with an object, such as a database's custom resource.
func (l *losses) ownedClaims(owner kube.Object) (claims []*corev1.PersistentVolumeClaim) {
	set, isSet := owner.(*appsv1.StatefulSet)
	if owner.GetNamespace() == "" || !isSet && kube.IsBuiltInGroup(kube.KindOf(owner).Group) {
		return nil
	}
	isOwner := func(ref metav1.OwnerReference) bool {
		return ref.Kind == kube.KindOf(owner).Kind && ref.Name == owner.GetName()
	}
	for _, held := range l.cluster.Readable(owner.GetNamespace(), claimKind) {
		if claim, isClaim := held.(*corev1.PersistentVolumeClaim); isClaim && slices.ContainsFunc(claim.OwnerReferences, isOwner) {
			claims = append(claims, claim)
		}
	}
	if len(claims) == 0 && isSet && set.Spec.PersistentVolumeClaimRetentionPolicy != nil &&
		set.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		return claimsOf(set)
	}
	return claims
}

// claimsOf are those that a StatefulSet makes.
func claimsOf(set *appsv1.StatefulSet) (claims []*corev1.PersistentVolumeClaim) {
	for _, template := range set.Spec.VolumeClaimTemplates {
		for ordinal := range ptr.Deref(set.Spec.Replicas, 1) {
			name := fmt.Sprintf("%s-%s-%d", template.Name, set.Name, ordinal)
			claims = append(claims, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: template.Spec})
		}
	}
	return claims
}

// madeByKubernetes are the kinds whose objects hold nothing of the user's.
var madeByKubernetes = []string{"Pod", "ReplicaSet", "Endpoints", "EndpointSlice", "Event", "Lease", "ControllerRevision"}

func (l *losses) inNamespace(name string) (stake string, isLost bool) {
	var claims []*corev1.PersistentVolumeClaim
	var others []cluster.ID
	for _, id := range l.former[name] {
		isDefault := id.Kind == "ServiceAccount" && id.Name == "default" || id.Kind == "ConfigMap" && id.Name == "kube-root-ca.crt"
		if isDefault || slices.Contains(madeByKubernetes, id.Kind) {
			continue
		}
		switch object := l.object(id).(type) {
		case *corev1.PersistentVolumeClaim:
			if !l.deleted[id] { // It has a finding of its own.
				claims = append(claims, object)
				continue
			}
		case *appsv1.StatefulSet:
			if l.atStart(id) == nil {
				claims = append(claims, claimsOf(object)...)
			}
		}
		others = append(others, id)
	}
	stake, isLost = l.inClaims(claims)
	if len(others) == 0 {
		return stake, isLost
	}
	along, isNeeded := l.takesAlong(others)
	return strings.TrimPrefix(stake+", and "+along, ", and "), isLost || isNeeded
}

func (l *losses) ofDefinition(kind schema.GroupKind) (stake string, isLost bool) {
	var objects []cluster.ID
	for _, namespace := range slices.Sorted(maps.Keys(l.former)) {
		for _, id := range l.former[namespace] {
			if id.GroupKind == kind {
				objects, isLost = append(objects, id), isLost || !l.deleted[id]
			}
		}
	}
	if len(objects) > 0 {
		stake, _ = l.takesAlong(objects)
	} else if l.cluster.Unlisted(kind, "") != "" {
		stake = "it takes every " + kind.Kind + " along, and those were not read"
	}
	return stake, isLost
}

// takesAlong names first the objects that the inputs still have.
func (l *losses) takesAlong(objects []cluster.ID) (stake string, isNeeded bool) {
	var needed, rest []string
	for _, id := range objects {
		if l.needed[id] {
			needed = append(needed, id.String())
		} else {
			rest = append(rest, id.String())
		}
	}
	stake = fmt.Sprintf("it takes %s along: %s", prose.Count(len(objects), "object"), prose.Few(slices.Concat(needed, rest), mostAtStake))
	if len(needed) > 0 {
		stake += fmt.Sprintf(". The inputs still have %d of them", len(needed))
	}
	return stake, len(needed) > 0
}
