package connect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

// backendRef is a reference to a port of a Service.
type backendRef struct {
	namespace, name string
	// port is zero if none is named.
	port intstr.IntOrString
	// namePath and portPath lead to the fields.
	namePath, portPath []any
}

// fieldName writes a path as a finding's Field.
func fieldName(steps []any) string {
	var name strings.Builder
	for _, step := range steps {
		if index, isIndex := step.(int); isIndex {
			fmt.Fprintf(&name, "[%d]", index)
		} else {
			fmt.Fprint(&name, ".", step)
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}

func below(steps []any, more ...any) []any { return slices.Concat(steps, more) }

// setField is the remedy that gives one field of the subject another value.
func setField(summary string, steps []any, value any) finding.Facts {
	return finding.Facts{Edit: &finding.Edit{Summary: summary, Fields: []finding.FieldValue{{Path: steps, Value: value}}}}
}

// isMissing reports whether an object is known not to exist. One that the input brings and that was refused has its finding.
func (in *Install) isMissing(v *rules.View, id cluster.ID) bool {
	return v.Get(id.GroupKind, id.Namespace, id.Name) == nil && in.Brought[id] == nil && !v.MayExist(id)
}

// backendReads are what checkBackend reads.
func backendReads() []rules.Read {
	return []rules.Read{{Kind: serviceRead.Kind, IfUnread: rules.PlainGap}}
}

// checkBackend returns the finding about a Service or a port that is not there, or nil.
func (s *Subject) checkBackend(v *rules.View, ref backendRef) *finding.Finding {
	id := cluster.ID{GroupKind: serviceRead.Kind, Namespace: ref.namespace, Name: ref.name}
	service := cluster.Get[corev1.Service](v, id.Namespace, id.Name)
	switch {
	case service == nil && !s.isMissing(v, id):
		return nil
	case service == nil:
		return s.missingBackend(v, id, ref)
	case ref.port == intstr.IntOrString{} || servicePort(service, ref.port) != nil || service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil
	}
	var numbers []string
	var meant []corev1.ServicePort
	for _, port := range service.Spec.Ports {
		numbers = append(numbers, strings.TrimSuffix(fmt.Sprintf("%d (%s)", port.Port, port.Name), " ()"))
		if port.TargetPort == ref.port || len(service.Spec.Ports) == 1 {
			meant = append(meant, port)
		}
	}
	found := &finding.Finding{
		Severity: finding.Error, Field: fieldName(ref.portPath),
		Message: fmt.Sprintf("%s has no port %s; it has %s", id, &ref.port, cmp.Or(prose.Few(numbers, 6), "none")),
		Advice:  "Name a port of the Service, not of its pods.",
	}
	if len(meant) == 1 && ref.port.Type == intstr.Int {
		found.Facts = setField(fmt.Sprintf("use port %d of Service %s", meant[0].Port, id.Name), ref.portPath, float64(meant[0].Port))
	} else if len(meant) == 1 && meant[0].Name != "" {
		found.Facts = setField(fmt.Sprintf("use port %s of Service %s", meant[0].Name, id.Name), ref.portPath, meant[0].Name)
	}
	return found
}

func (s *Subject) missingBackend(v *rules.View, id cluster.ID, ref backendRef) *finding.Finding {
	services, _ := v.List(id.GroupKind, id.Namespace)
	var names, meant []string
	for _, service := range services {
		if names = append(names, service.GetName()); prose.IsSlip(id.Name, service.GetName()) {
			meant = append(meant, service.GetName())
		}
	}
	found, orders := v.Missing(id), s.ordersIn(v, id.Namespace)
	found.Field = fieldName(ref.namePath)
	isMade := s.isForGateway(id) || slices.ContainsFunc(orders, func(order *rules.Sent) bool { return isNamedAfter(id.Name, order) })
	if isMade && len(meant) == 0 {
		return nil
	} else if len(orders) > 0 {
		found.Severity = finding.Warning
		found.Message += ", unless an operator makes it for " + orders[0].Name().String()
	}
	if len(meant) == 1 {
		found.Message += "; Service " + meant[0] + " does"
		found.Facts = setField("name Service "+meant[0], ref.namePath, meant[0])
	} else if len(names) > 0 {
		found.Message += "; the namespace has " + prose.Few(names, 4)
	}
	return &found
}
