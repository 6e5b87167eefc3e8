package simulate

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// newSending takes the findings about unknown fields from the attempt, since the way of sending decides what they are.
func (s *Simulation) newSending(
	a *attempt, written *manifest.Object, request admission.Request, step install.Step,
) (d *sending, err error) {
	d = &sending{Simulation: s, id: a.ID, written: written, step: step, request: request, held: a.Old}
	a.Findings = slices.DeleteFunc(a.Findings, func(found finding.Finding) bool {
		isUnknown := found.Code == finding.UnknownField || found.Code == finding.FieldTooNew && found.IsError()
		if isUnknown {
			d.unknown = append(d.unknown, found)
		}
		return isUnknown
	})
	if d.held == nil {
		return d, nil
	}
	if kube.IsTyped(d.written.GVK) {
		if d.request.Old, err = kube.ToVersion(d.held, d.written.GVK.GroupVersion()); err != nil {
			return nil, err
		}
	} else {
		d.request.Old = d.held.DeepCopyObject().(kube.Object)
		d.request.Old.GetObjectKind().SetGroupVersionKind(d.written.GVK)
	}
	d.request.Old.SetManagedFields(nil)
	if step.Prepare == nil && written == a.Written {
		return d, nil
	}
	content, err := d.content(true)
	if err != nil {
		return nil, err
	}
	prepared, err := d.written.WithContent(content.Object)
	if err != nil {
		return nil, err
	}
	if request, _ := s.server.Decode(prepared, step.Namespace); request.Object != nil {
		d.request.Object = request.Object
	}
	return d, nil
}

// content returns what the installer sends, in a copy.
func (d *sending) content(dropUnknown bool) (*unstructured.Unstructured, error) {
	content, err := d.written.Unstructured()
	if err != nil {
		return nil, err
	}
	for _, found := range d.unknown {
		if dropUnknown {
			removeField(content.Object, "."+found.Field)
		}
	}
	content.SetNamespace(d.id.Namespace)
	content.SetResourceVersion("")
	content.SetUID("")
	content.SetManagedFields(nil)
	if d.step.Prepare != nil {
		d.step.Prepare(content, d.request.Old)
	}
	return content, nil
}

// removeField takes a path such as .spec.ports[0].colour, whose keys may have dots.
func removeField(content any, path string) {
	switch content := content.(type) {
	case map[string]any:
		for key, value := range content {
			if rest, found := strings.CutPrefix(path, "."+key); found && rest == "" {
				delete(content, key)
			} else if found {
				removeField(value, rest)
			}
		}
	case []any:
		number, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(content) {
			removeField(content[i], rest)
		}
	}
}

// merge returns the object that one way of sending puts before admission.
func (d *sending) merge(how install.Apply) (o *outcome, err error) {
	o = &outcome{how: how, sent: d.request.Object}
	o.Findings = slices.Clone(d.unknown)
	if how.Unknown == install.DropUnknown || how.Unknown == install.UnknownAsUsual && how.Method == install.HelmPatch {
		for i := range o.Findings {
			if found := &o.Findings[i]; found.IsError() {
				found.Severity, found.Message = finding.Warning, found.Message+"; the install goes on, and the field has no effect"
			}
		}
	}
	_, isPod := d.request.Old.(*corev1.Pod)
	switch {
	case how.Method == install.Replace && d.held != nil:
		o.sent = o.sent.DeepCopyObject().(kube.Object)
	case how.Method == install.ServerSide && (d.held != nil || d.mayDifferServerSide()):
		err = d.applyServerSide(o)
	case d.held == nil:
	case isPod:
		o.sent = d.guess(how)
	default:
		err = d.patch(o)
	}
	if err != nil {
		return nil, err
	}
	if o.guessed {
		o.sent = d.guess(how)
	}
	if d.held != nil {
		admission.KeepAllocations(o.sent, d.request.Old)
	}
	if how.Method == install.ClientSide {
		err = d.checkLastAppliedSize(o)
	}
	return o, err
}

// mayDifferServerSide reports whether server-side apply could make another new object than a plain request.
// It spares most first installs the reading of Kubernetes' merge schema.
func (d *sending) mayDifferServerSide() bool {
	if !kube.IsTyped(d.written.GVK) {
		return bytes.Contains(d.written.JSON, []byte("null"))
	}
	return mayRepeatKeys(d.written.JSON)
}
