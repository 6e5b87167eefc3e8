package profile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// Prediction is a workload that an operator will make.
type Prediction struct {
	Instance *Instance
	// Name is that of an item of the profile's pods.
	Name string
	// Object is complete unless some settings are Unreadable.
	Object     *manifest.Object
	Unreadable []*SettingError
	// Owner is the custom resource that it is made for, or else the operator's workload.
	Owner finding.Object
	// Pin is set for a workload that is made once for each of the Nodes.
	Pin   Pin
	Nodes []string
	// Claims are made beside the workload.
	Claims []*corev1.PersistentVolumeClaim
	// Numbered is set for one of a count of like workloads, and First for one that ends before the owner's others start.
	Numbered, First bool
	// Doubt says why it may not be as predicted.
	Doubt string
	// Unchanged means that the input changes nothing that it is made from.
	Unchanged bool
	Drivers   []Driver
}

// Driver is what the user changes to change a field of a predicted pod.
type Driver struct {
	// Field is a path in the pod's spec without indexes, or "storage".
	Field string
	// Value is a path in the values of the add-on's own chart, and From one in the Owner. Either may be empty.
	Value, From string
	// Syntax is set where the value is not written like the field.
	Syntax string
}

// Predict returns the workloads that the add-on makes. With an input, it leaves out those that the input has no part in.
func (i *Instance) Predict() (predictions []*Prediction) {
	seen := map[string]bool{}
	for _, workload := range i.Profile.Workloads {
		r := reading{scope: i.scope}
		for _, item := range r.each(workload.ForEach) {
			inner := i.scope.with("item", item)
			inner.define(workload.Variables)
			p, err := i.predict(workload, inner)
			i.failed("pods that "+i.Profile.Name+" makes", err, true)
			if p != nil && !seen[p.Object.String()] {
				predictions, seen[p.Object.String()] = append(predictions, p), true
			}
		}
		i.failed("pods that "+i.Profile.Name+" makes", r.err, true)
	}
	return append(predictions, i.predictPods()...)
}

func (r *reading) drivers(fields []Field) (drivers []Driver) {
	for _, field := range fields {
		drivers = append(drivers, Driver{Field: field.Field, Value: r.text(field.Value), From: field.From, Syntax: field.Syntax})
	}
	return drivers
}

func (i *Instance) predict(workload Workload, s *scope) (*Prediction, error) {
	r := reading{scope: s}
	p := &Prediction{Instance: i, Owner: i.Object}
	if owner := r.object(workload.Owner); owner != nil {
		p.Owner = nameIn(owner)
	}
	if r.err == nil && !i.involves(p.Owner) || !r.holds(workload.When) {
		return nil, r.err
	}
	p.Doubt, p.Unchanged = cmp.Or(i.Doubt(), r.text(workload.Doubt)), !i.isChanged(p.Owner)
	p.Drivers = r.drivers(workload.Fields)
	content, err := s.value(workload.Object)
	if workload.PerNode != nil {
		err = errors.Join(err, p.pickNodes(workload.PerNode, s))
	}
	if p.Unreadable, err = settingErrors(errors.Join(r.err, err)); err != nil {
		return nil, err
	}
	fields, _ := content.(map[string]any)
	if p.Object, err = manifest.FromContent(fields, manifest.Source{File: s.file, Line: workload.Object.line}); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Prediction) pickNodes(perNode *PerNode, s *scope) (failure error) {
	r := reading{scope: s}
	if p.Pin = Pin(r.text(perNode.Pin)); r.err == nil && !slices.Contains([]Pin{ByHostname, ByNodeName, Unpinned}, p.Pin) {
		return fmt.Errorf("%s:%d: pin must be %s, %s or %s", s.file, perNode.Pin.line, ByHostname, ByNodeName, Unpinned)
	}
	view := p.Instance.view
	for _, node := range view.cluster.List(nodeKind, "") {
		one := reading{scope: s.with("node", view.content(node))}
		// Where the choice rests on a setting that does not decode, the node is taken to be meant.
		if one.holds(perNode.When) || one.err != nil {
			p.Nodes, failure = append(p.Nodes, node.GetName()), cmp.Or(failure, one.err)
		}
	}
	return cmp.Or(r.err, failure)
}

// involves reports whether the input, if there is one, brings the owner, the operator or the operator's settings.
func (i *Instance) involves(owner finding.Object) bool {
	for name := range i.view.sent {
		if name == owner || name == i.Object || i.isSettings(name) {
			return true
		}
	}
	return len(i.view.sent) == 0
}

func (i *Instance) isChanged(owner finding.Object) bool {
	for name := range i.view.sent {
		if (name == owner || name == i.Object) && i.view.changes(name, "spec") || i.isSettings(name) && i.view.changes(name, "data") {
			return true
		}
	}
	return false
}

func (i *Instance) isSettings(name finding.Object) bool {
	return name.Kind == configMapKind.Kind && name.Namespace == i.Object.Namespace && matchesAny(i.Profile.Reads.ConfigMaps, name.Name)
}

var indexes = regexp.MustCompile(`\[[^\]]*\]`)

// DriversOf returns what drives the field at fault in a finding about the predicted workload.
func (p *Prediction) DriversOf(found finding.Finding) []Driver {
	field := strings.TrimPrefix(strings.TrimPrefix(indexes.ReplaceAllString(found.Field, ""), "spec.template."), "spec.")
	field = strings.Replace(field, "initContainers", "containers", 1)
	switch found.Code {
	case finding.QuotaNeedsResources, finding.LimitRangeViolated, finding.InsufficientResources:
		field = "containers.resources"
	case finding.ClaimCannotBind, finding.ClaimMissing, finding.VolumeUnavailable, finding.CSIDriverMissing:
		field = "storage"
	}
	return slices.DeleteFunc(slices.Clone(p.Drivers), func(driver Driver) bool { return !strings.HasPrefix(field+".", driver.Field+".") })
}
