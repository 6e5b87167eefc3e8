package simulate

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// applyServerSide has Kubernetes' field manager merge the object.
func (d *sending) applyServerSide(o *outcome) error {
	isUnowned := d.held != nil && len(applied.Owners(d.held)) == 0 && d.sentBefore[d.id] == nil
	if isUnowned && kube.IsTyped(d.written.GVK) && !d.mayDifferServerSide() {
		o.guessed = true // There is nothing to merge by, and nothing to refuse.
		return nil
	}
	sent, err := d.content(true)
	if err != nil {
		return err
	}
	manager, err := d.server.FieldManager(d.request.API)
	if err != nil {
		o.guessed = d.held != nil
		return nil //nolint:nilerr // Admission reports a schema that cannot be used.
	}
	faults := manager.Check(sent)
	o.Findings = append(o.Findings, faults...)
	live := d.withOwners(manager)
	if len(faults) > 0 || d.held != nil && live == nil {
		o.guessed = d.held != nil
		return nil
	}
	merged, conflicts, err := d.applyInTurn(o, manager, live, sent)
	if err != nil {
		o.guessed, o.interim = d.held != nil, nil
		return nil //nolint:nilerr // A snapshot has left too little of the object.
	}
	o.sent, o.owners = merged, merged.GetManagedFields()
	merged.SetManagedFields(nil)
	// That another release has the object is said already.
	if !o.how.ForceConflicts && !d.isAnothers(d.held, d.step) {
		o.Findings = append(o.Findings, admission.ConflictFindings(conflicts, sent)...)
		o.Gaps = append(o.Gaps, d.hiddenConflicts(o.how, manager, live, sent, conflicts)...)
	}
	return nil
}

// withOwners returns the old object with its managedFields, or nil if they are not known.
func (d *sending) withOwners(manager *admission.FieldManager) kube.Object {
	if d.held == nil || d.convertsByWebhook() {
		return nil
	}
	live, owners := d.request.Old.DeepCopyObject().(kube.Object), applied.Owners(d.held)
	if earlier := d.sentBefore[d.id]; len(owners) == 0 && earlier != nil && earlier.created && applied.Matters(live) {
		owners = earlier.owners(manager, live)
	}
	if len(owners) == 0 {
		return nil
	}
	live.SetManagedFields(owners)
	return live
}

// convertsByWebhook reports whether the object is held in another version, whose fields may be others.
func (d *sending) convertsByWebhook() bool {
	if kube.IsTyped(d.written.GVK) || d.held.GetObjectKind().GroupVersionKind() == d.written.GVK {
		return false
	}
	definition := d.cluster.Definition(d.id.GroupKind)
	return definition != nil && definition.Spec.Conversion != nil && definition.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// owners works out the managedFields of an object that this install has made. Few are sent twice, so that is not done ahead.
func (e *earlierSending) owners(manager *admission.FieldManager, live kube.Object) []metav1.ManagedFieldsEntry {
	if content, err := e.content(true); err == nil && e.how.Method == install.ServerSide {
		if made, _, err := manager.Apply(nil, content, e.how.Manager); err == nil {
			return made.GetManagedFields()
		}
	}
	owners, _ := manager.Created(live, e.how.Manager) // With none, the update is guessed.
	return owners
}

var lastAppliedField = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation))

// applyInTurn makes the installer's requests. Most take over other managers' fields and then apply. kubectl applies,
// takes over those of its client-side apply, and applies again.
func (d *sending) applyInTurn(
	o *outcome, manager *admission.FieldManager, live kube.Object, sent *unstructured.Unstructured,
) (kube.Object, []admission.Conflict, error) {
	how := o.how
	if live == nil {
		return manager.Apply(nil, sent, how.Manager)
	}
	takeovers := slices.Clone(how.TakesOver)
	if d.step.Release != nil && d.recordOf(d.step.Application).method != helmstore.ServerSide {
		takeovers = append(takeovers, install.Takeover{Manager: how.Manager, Operation: string(metav1.ManagedFieldsOperationUpdate)})
	}
	if err := takeOver(live, how.Manager, takeovers); err != nil {
		return nil, nil, err
	}
	clientSide := csaupgrade.FindFieldsOwners(live.GetManagedFields(), metav1.ManagedFieldsOperationUpdate, lastAppliedField)
	merged, conflicts, err := manager.Apply(live, sent, how.Manager)
	if err != nil || how.Manager != kubectlServerSide || len(clientSide) == 0 {
		return merged, conflicts, err
	}
	takeovers = nil
	for _, entry := range clientSide {
		takeovers = append(takeovers, install.Takeover{Manager: entry.Manager, Operation: string(entry.Operation)})
		if last, whole := applied.Last(d.held); !whole {
			// The API server lets kubectl have what the annotation names, which it cannot see in a snapshot's object.
			conflicts = slices.DeleteFunc(conflicts, func(c admission.Conflict) bool {
				return c.Manager == `"`+entry.Manager+`"` && c.IsIn(last)
			})
		}
	}
	o.interim = merged.DeepCopyObject().(kube.Object)
	o.interim.SetManagedFields(nil)
	admission.KeepAllocations(o.interim, d.request.Old)
	if err := takeOver(merged, how.Manager, takeovers); err != nil {
		return nil, nil, err
	}
	merged, _, err = manager.Apply(merged, sent, how.Manager)
	return merged, conflicts, err
}

// takeOver gives a manager the fields of others.
func takeOver(live kube.Object, manager string, takeovers []install.Takeover) error {
	const taken = "taken over"
	for {
		entries := live.GetManagedFields()
		i := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
			isOwn := entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
			return !isOwn && entry.Subresource == "" && slices.ContainsFunc(takeovers, func(t install.Takeover) bool {
				isNamed := entry.Manager == t.Manager || t.Prefix && strings.HasPrefix(entry.Manager, t.Manager)
				return isNamed && string(entry.Operation) == t.Operation
			})
		})
		if i < 0 {
			return nil
		}
		// Kubernetes' own function takes only a manager that updates.
		entries[i].Manager, entries[i].Operation = taken, metav1.ManagedFieldsOperationUpdate
		live.SetManagedFields(entries)
		if err := csaupgrade.UpgradeManagedFields(live, sets.New(taken), manager); err != nil {
			return err
		}
	}
}

// hiddenConflicts gives a gap if another manager owns a credential that the input sets too. A snapshot cannot compare the two.
func (d *sending) hiddenConflicts(
	how install.Apply, manager *admission.FieldManager, live kube.Object, sent *unstructured.Unstructured, known []admission.Conflict,
) []finding.Gap {
	if live == nil || d.revealed.Unassumed == nil || d.revealed.Unassumed.GetObjectKind().GroupVersionKind() != d.written.GVK {
		return nil
	}
	hidden := d.revealed.Unassumed.DeepCopyObject().(kube.Object)
	hidden.SetManagedFields(live.GetManagedFields())
	_, conflicts, _ := d.applyInTurn(&outcome{how: how}, manager, hidden, sent) // What cannot be merged has none.
	i := slices.IndexFunc(conflicts, func(conflict admission.Conflict) bool { return !slices.Contains(known, conflict) })
	if i < 0 {
		return nil
	}
	return []finding.Gap{{
		Code: finding.Redacted, Subject: d.id.Object(), What: "whether " + d.id.String() + " conflicts with another field manager",
		Why: conflicts[i].Manager + " owns a field whose value a snapshot does not keep; run this on the live cluster", Blocking: true,
	}}
}

// listKeys tell the items of Kubernetes' lists apart. An item goes by the first that it has. A test holds them against the schema.
var listKeys = []string{"mountPath", "devicePath", "containerPort", "port", "topologyKey", "ip", "name", "type", "key", "path"}

// wholeLists never merge, and their items are often alike.
var wholeLists = []string{"args", "command", "rules", "versions", "tolerations", "subjects"}

// mayRepeatKeys reports whether a list has a null, or two items that may have one key.
func mayRepeatKeys(document []byte) bool {
	var repeats func(value gjson.Result) bool
	repeats = func(value gjson.Result) (found bool) {
		if !value.IsObject() && !value.IsArray() {
			return false
		}
		seen := map[string]bool{}
		value.ForEach(func(name, item gjson.Result) bool {
			switch {
			case item.IsArray() && slices.Contains(wholeLists, name.Str):
				return true
			case name.Str == "ownerReferences":
				found = len(item.Array()) > 1 // These go by their UIDs, though they have names.
			case value.IsArray():
				key := listKeyOf(item)
				found, seen[key] = seen[key] || item.Type == gjson.Null, true
			}
			found = found || repeats(item)
			return !found
		})
		return found
	}
	return repeats(gjson.ParseBytes(document))
}

func listKeyOf(item gjson.Result) string {
	if !item.IsObject() {
		return item.Raw
	}
	for _, name := range listKeys {
		if key := item.Get(name); key.Exists() {
			return key.String()
		}
	}
	return ""
}
