package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	templatesv1 "github.com/open-policy-agent/frameworks/constraint/pkg/apis/templates/v1"
	templatesv1alpha1 "github.com/open-policy-agent/frameworks/constraint/pkg/apis/templates/v1alpha1"
	templatesv1beta1 "github.com/open-policy-agent/frameworks/constraint/pkg/apis/templates/v1beta1"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers"
	regodriver "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego"
	regoschema "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego/schema"
	"github.com/open-policy-agent/frameworks/constraint/pkg/core/templates"
	celschema "github.com/open-policy-agent/gatekeeper/v3/pkg/drivers/k8scel/schema"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/util"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/kube"
)

// template is a ConstraintTemplate. Each step is taken when it is first needed.
type template struct {
	object *unstructured.Unstructured
	*templateCode
}

// templateCode is what follows from a template's content, in whichever cluster it is.
type templateCode struct {
	decode func() (*templates.ConstraintTemplate, error)
	crd    func() (*apiextensions.CustomResourceDefinition, error)
	// cel returns its CEL source, or nil.
	cel func() *celschema.Source
}

func newTemplate(object *unstructured.Unstructured) *template {
	content, sum := portable(object)
	return &template{object, sharedTemplates.get(sum, func() *templateCode { return newTemplateCode(content) })}
}

func newTemplateCode(object *unstructured.Unstructured) *templateCode {
	t := &templateCode{}
	t.decode = sync.OnceValues(func() (*templates.ConstraintTemplate, error) { return decodeTemplate(object) })
	t.crd = sync.OnceValues(t.generateCRD)
	t.cel = sync.OnceValue(func() *celschema.Source {
		decoded, err := t.decode()
		if err != nil {
			return nil
		}
		source, _ := celschema.GetSourceFromTemplate(decoded) // A broken source is reported when it is compiled.
		return source
	})
	return t
}

func decodeTemplate(object *unstructured.Unstructured) (_ *templates.ConstraintTemplate, err error) {
	defer recoverInto(&err)
	var versioned interface {
		ToVersionless() (*templates.ConstraintTemplate, error)
	}
	switch version := object.GroupVersionKind().Version; version {
	case "v1":
		versioned = &templatesv1.ConstraintTemplate{}
	case "v1beta1":
		versioned = &templatesv1beta1.ConstraintTemplate{}
	case "v1alpha1":
		versioned = &templatesv1alpha1.ConstraintTemplate{}
	default:
		return nil, fmt.Errorf("ConstraintTemplate has no version %q", version)
	}
	if err := kube.ConvertJSON(object.Object, versioned); err != nil {
		return nil, err
	}
	decoded, err := versioned.ToVersionless()
	if err != nil {
		return nil, err
	}
	if len(decoded.Spec.Targets) != 1 {
		return nil, errors.New("a ConstraintTemplate must declare exactly one target")
	}
	for _, code := range decoded.Spec.Targets[0].Code {
		if code.Source == nil {
			return nil, fmt.Errorf("the code for the engine %q has no source", code.Engine)
		}
	}
	return decoded, nil
}

func newClient(driver drivers.Driver) (*client.Client, error) {
	return client.NewClient(client.Targets(&target.K8sValidationTarget{}), client.Driver(driver),
		client.EnforcementPoints(util.WebhookEnforcementPoint, util.AuditEnforcementPoint, util.VAPEnforcementPoint))
}

func (t *templateCode) generateCRD() (_ *apiextensions.CustomResourceDefinition, err error) {
	defer recoverInto(&err)
	decoded, err := t.decode()
	if err != nil {
		return nil, err
	}
	driver, err := regodriver.New()
	if err != nil {
		return nil, err
	}
	framework, err := newClient(driver)
	if err != nil {
		return nil, err
	}
	return framework.CreateCRD(context.Background(), decoded.DeepCopy())
}

// code returns the template's code for one engine, or nil.
func (t *template) code(engine string) *templates.Code {
	decoded, err := t.decode()
	if err != nil {
		return nil
	}
	for _, code := range decoded.Spec.Targets[0].Code {
		if code.Engine == engine {
			return &code
		}
	}
	return nil
}

// engine is the one that Gatekeeper evaluates the template with: CEL, where it has both.
func (t *template) engine() string {
	if t.code(celschema.Name) != nil {
		return celschema.Name
	}
	return regoschema.Name
}

// judges reports whether the template applies to an operation at admission.
func (t *template) judges(operation admissionv1.Operation) bool {
	decoded, err := t.decode()
	if err != nil {
		return true
	}
	operations := decoded.Spec.Targets[0].Operations
	return len(operations) == 0 || slices.Contains(operations, registrationv1.OperationAll) ||
		slices.Contains(operations, registrationv1.OperationType(operation))
}

// generatesPolicy reports whether Gatekeeper makes a ValidatingAdmissionPolicy of the template.
func (t *template) generatesPolicy() bool {
	source := t.cel()
	return source != nil && (source.GenerateVAP == nil || *source.GenerateVAP)
}

// ConstraintCRD returns the CustomResourceDefinition that Gatekeeper generates for a ConstraintTemplate.
func ConstraintCRD(object *unstructured.Unstructured) (*apiextensionsv1.CustomResourceDefinition, error) {
	isolate()
	internal, err := newTemplate(object).crd()
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	convert := apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition
	if err := convert(internal.DeepCopy(), crd, nil); err != nil {
		return nil, err
	}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	return crd, nil
}
