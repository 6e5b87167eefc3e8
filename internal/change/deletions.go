package change

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

// Delete has today's plan delete what has left the inputs, where the installer does that. It returns what stays in the cluster.
func (c *Change) Delete() (orphans []finding.Object) {
	plan, pruned := c.today.Plan, map[string][]sent{}
	for _, was := range c.earlier.objects {
		if c.earlier.byKey[was.key] != was || !was.isLasting() || was.Name == "" {
			continue
		}
		earlier := install.Earlier{Object: was.Object, Key: was.key, Application: was.sender}
		switch is, stays := c.today.byKey[was.key]; {
		case stays && is.sender == was.sender && is.isLasting():
			if isReplaced(was, is) {
				earlier.Cause = finding.Forced
			}
		case stays && is.isLasting():
			if is.sender != "" && c.deletes(was) {
				earlier.MovedTo = is.sender
			}
		case c.mayStillHave(was):
		case c.deletes(was):
			// A resource that was an input is listed with what it has installed.
			earlier.Application = cmp.Or(was.sender, was.key.String())
			earlier.Cause, pruned[earlier.Application] = finding.Pruned, append(pruned[earlier.Application], was)
		case !stays:
			orphans = append(orphans, was.key.Object())
		}
		plan.Earlier = append(plan.Earlier, earlier)
	}
	// The revision points into the steps, so they are not changed in place.
	steps := slices.Clone(plan.Steps)
	for _, sender := range sortedKeys(pruned) {
		// An application prunes after its own objects. One that is gone does so first, which is the state that the rest ends in.
		after := 0
		for i, step := range steps {
			if step.Application == sender && c.today.sends[sender] > 0 {
				after = i + 1
			}
		}
		steps = slices.Insert(steps, after, install.Step{Application: sender, Prune: c.pruneOf(pruned[sender])})
	}
	plan.Steps = steps
	return orphans
}

// pruneOf asks again about each object as the cluster has it, since somebody may have marked it there to be kept.
func (c *Change) pruneOf(objects []sent) *install.Prune {
	prune, byKey := &install.Prune{}, lastOfEach(objects)
	// Installers send a namespace or a CRD first, and delete it last.
	for _, holders := range []bool{false, true} {
		for _, one := range objects {
			if holders == (one.key.Kind == "Namespace" || install.IsCRD(one.Object)) {
				prune.Inventory = append(prune.Inventory, one.key)
			}
		}
	}
	prune.Deletes = func(live kube.Object) bool {
		was, isListed := byKey[install.NewKey(kube.KindOf(live), live.GetNamespace(), live.GetName())]
		return isListed && c.deletesAs(was, live)
	}
	return prune
}

// deletes reports whether the installer of an object deletes it, once it has left its source.
func (c *Change) deletes(was sent) bool {
	object, err := was.Unstructured()
	return err == nil && c.deletesAs(was, object)
}

func (c *Change) deletesAs(was sent, object kube.Object) bool {
	before, now := c.earlier.Resources[was.sender], c.today.Resources[was.sender]
	switch step := was.step; {
	case step != nil && step.Helm != 0 && step.Release == nil:
		return false // Helm never deletes what its crds folder holds.
	case now != nil && c.today.sends[was.sender] == 0:
		return render.Prunes(now, object, install.SourceEmptied)
	case now != nil:
		return render.Prunes(now, object, install.LeftSource)
	case before != nil:
		owner, isSent := c.earlier.byKey[before.Key]
		return (!isSent || c.deletes(owner)) && render.Prunes(before, object, install.ResourceDeleted)
	case step != nil && step.Release != nil:
		// Nothing uninstalls a release that has left the inputs.
		return (c.today.sends[was.sender] > 0 || slices.Contains(c.today.Uninstalled, was.sender)) && !install.KeptByHelm(object)
	}
	// kubectl apply deletes nothing. But an Application or a Flux resource among the inputs is taken to be synced from there.
	return c.earlier.Resources[was.key.String()] != nil
}

// mayStillHave reports whether an object could be in a part that was not rendered today, or is delivered by one.
func (c *Change) mayStillHave(was sent) bool {
	// A sibling of the application that was named is not rendered.
	if c.today.Resources[was.key.String()] != nil || c.today.Context[was.sender] && c.today.sends[was.sender] == 0 {
		return true
	}
	isInput := c.earlier.Resources[was.sender] == nil
	for _, part := range c.today.Unseen {
		isOld := func(old install.Unseen) bool { return old.Name == part.Name }
		switch {
		case part.Through.Name != "" || part.Absent:
		case part.Object.Name != "":
			if part.Object.GroupKind == was.key.GroupKind && part.Object.Name == was.key.Name {
				return true
			}
		case part.Application == "" && isInput && !slices.ContainsFunc(c.earlier.Unseen, isOld):
			return true
		case part.Application != "" && part.Application == was.sender:
			return true
		}
	}
	if before := c.earlier.Resources[was.sender]; before != nil && c.today.Resources[was.sender] == nil {
		owner, isSent := c.earlier.byKey[before.Key]
		return isSent && owner.sender != was.sender && c.mayStillHave(owner)
	}
	return false
}

// immutableInClaim are the fields of a claim that no update can change.
var immutableInClaim = []string{"accessModes", "storageClassName", "volumeMode", "volumeName", "selector", "dataSource", "dataSourceRef"}

// isReplaced reports whether the installer deletes a claim in order to change it.
func isReplaced(was, is sent) bool {
	if is.key.Kind != "PersistentVolumeClaim" || is.step == nil || !is.step.ApplyOf(is.Object).Force {
		return false
	}
	size := func(one sent) *resource.Quantity {
		quantity, _ := resource.ParseQuantity(gjson.GetBytes(one.JSON, "spec.resources.requests.storage").String())
		return &quantity
	}
	return size(is).Cmp(*size(was)) < 0 || slices.ContainsFunc(immutableInClaim, func(field string) bool {
		// A field that is added or left out may be the default.
		isInBoth := gjson.GetBytes(was.JSON, "spec."+field).Exists() && gjson.GetBytes(is.JSON, "spec."+field).Exists()
		return isInBoth && !sameAt(was.Object, is.Object, "spec."+field)
	})
}
