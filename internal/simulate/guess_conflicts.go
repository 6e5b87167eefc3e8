package simulate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
)

// doubtConflicts gives a gap if a server-side apply overwrites fields whose owners are not known.
// It blocks, unless each of them still has the value that the installer gave it, or is a Secret's that is taken as unchanged.
func (d *sending) doubtConflicts(o *outcome) ([]finding.Gap, error) {
	if o.how.Method != install.ServerSide || o.how.ForceConflicts || d.isAnothers(d.held, d.step) {
		return nil, nil
	}
	sent, err := d.content(true)
	if err != nil {
		return nil, err
	}
	manager, err := d.server.FieldManager(d.request.API)
	if err != nil || len(manager.Check(sent)) > 0 {
		return nil, nil //nolint:nilerr // Both are reported already.
	}
	overwritten := slices.DeleteFunc(d.overwritten(manager, sent, o.sent), func(field fieldpath.Path) bool {
		return !d.othersMayOwn(field, o.how.Manager)
	})
	if len(overwritten) == 0 {
		return nil, nil
	}
	var contested []string
	isUntouched := d.untouchedFields(manager, o.how)
	for _, field := range overwritten {
		if !isUntouched(field) && !d.isTakenAsUnchanged(field) {
			contested = append(contested, strings.TrimPrefix(field.String(), "."))
		}
	}
	// Not even the live cluster is asked who owns the fields of a pod, so nothing would close a blocking gap.
	if len(contested) == 0 || !applied.Matters(d.held) {
		gap := d.ownersGap("conflicts with other field managers", false)
		gap.Subject = finding.Object{Kind: finding.ClusterKind}
		return []finding.Gap{gap}, nil
	}
	slices.Sort(contested)
	gap := d.ownersGap("who owns the fields of "+d.id.String(), true)
	gap.Why = "server-side apply is refused if another field manager owns " + prose.Few(contested, 3) + ", and " + gap.Why
	return []finding.Gap{gap}, nil
}

// overwritten returns the fields that get another value. One that a snapshot hides may.
func (d *sending) overwritten(
	manager *admission.FieldManager, sent *unstructured.Unstructured, guessed kube.Object,
) (all []fieldpath.Path) {
	live := d.request.Old
	if hidden := d.revealed.Unassumed; hidden != nil && hidden.GetObjectKind().GroupVersionKind() == d.written.GVK {
		live = hidden
	}
	defaulted := d.request.Object.DeepCopyObject().(kube.Object)
	admission.KeepAllocations(defaulted, d.request.Old)
	fields, err := manager.Overwritten(live, sent, defaulted)
	if err == nil {
		fields.Iterate(func(field fieldpath.Path) { all = append(all, field.Copy()) })
	} else if differs(live, guessed) {
		// A custom resource no longer fits its schema: a number is redacted, or it is held in another version.
		all = append(all, fieldpath.MakePathOrDie("spec"))
	}
	return all
}

// isTakenAsUnchanged is for a Secret's values, which no snapshot holds: doubt of them would reach every upgrade of a chart
// that has one. An empty value is left for another program to fill in, so it is likely to differ.
func (d *sending) isTakenAsUnchanged(field fieldpath.Path) bool {
	secret, isSecret := d.request.Object.(*corev1.Secret)
	if !isSecret || d.revealed.Unassumed == nil || len(field) != 2 || field[0].String() != ".data" {
		return false
	}
	return len(secret.Data[*field[1].FieldName]) > 0
}

// othersMayOwn uses the owners of an object that could not be merged. Those of another version tell only the part that each is in.
func (d *sending) othersMayOwn(field fieldpath.Path, installer string) bool {
	part := field[0]
	if part.String() == ".metadata" && len(field) > 1 {
		part = field[1]
	}
	owners, key := applied.Owners(d.held), `"f:`+strings.TrimPrefix(part.String(), ".")+`"`
	return len(owners) == 0 || slices.ContainsFunc(owners, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != installer && strings.Contains(entry.FieldsV1.GetRawString(), key)
	})
}

// untouchedFields tells the fields that still have the installer's value. A manager takes a field by changing it,
// so another owns one of these only if it has applied the very same value.
func (d *sending) untouchedFields(manager *admission.FieldManager, how install.Apply) func(fieldpath.Path) bool {
	record := d.recordOf(d.step.Application)
	released, isReleased := record.objects[d.id]
	_, byFlux := d.held.GetLabels()["helm.toolkit.fluxcd.io/name"]
	isReleased = isReleased && !byFlux
	var earlier map[string]any
	if last, whole := applied.Last(d.held); whole && how.Manager == kubectlServerSide {
		earlier = last
	} else if isReleased {
		_ = utiljson.Unmarshal([]byte(released.Content), &earlier) // A snapshot has none.
	}
	if earlier != nil {
		if fields, err := manager.StillAsSent(d.request.Old, &unstructured.Unstructured{Object: earlier}); err == nil {
			return fields.Has
		}
	}
	fields := fieldpath.NewSet()
	if !isReleased {
		return fields.Has
	}
	chart := record.current.Chart + "-" + strings.ReplaceAll(record.current.ChartVersion, "+", "_")
	for key, value := range d.held.GetLabels() {
		if value == chart || value != "" && value == record.current.AppVersion {
			fields.Insert(fieldpath.MakePathOrDie("metadata", "labels", key))
		}
	}
	// Every change to a spec, scaling too, raises the generation.
	return func(field fieldpath.Path) bool {
		return fields.Has(field) || d.held.GetGeneration() == 1 && field[0].String() == ".spec"
	}
}
