package gatekeeper

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	providerapi "github.com/open-policy-agent/frameworks/constraint/pkg/apis/externaldata/unversioned"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/crds"
	"github.com/open-policy-agent/frameworks/constraint/pkg/externaldata"
	expansionapi "github.com/open-policy-agent/gatekeeper/v3/apis/expansion/unversioned"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/expansion"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/util"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

const longestName = 63

// validateOwn judges one of Gatekeeper's own objects.
func (e *Engine) validateOwn(object *unstructured.Unstructured) []finding.Finding {
	if err := e.refuseOwn(object); err != nil {
		return []finding.Finding{refusal(finding.GatekeeperPolicyInvalid, "Gatekeeper refuses it: "+prose.OneLine(err.Error()))}
	}
	if object.GroupVersionKind().Group != TemplateGroup {
		return nil
	}
	// The webhook compiles no code. The controller does, and reports only in the template's status.
	t := newTemplate(object)
	if _, err := programFor(t, t.engine(), nil, e.store); err != nil {
		return []finding.Finding{refusal(finding.GatekeeperPolicyInvalid,
			"Gatekeeper stores it but cannot load it, so it enforces nothing: "+prose.OneLine(err.Error()))}
	}
	return nil
}

// refuseOwn follows validateGatekeeperResources of Gatekeeper's webhook package.
func (e *Engine) refuseOwn(object *unstructured.Unstructured) (err error) {
	defer recoverInto(&err)
	group := object.GroupVersionKind().Group
	if length := len(object.GetName()); length > longestName && group != syncSetGroup {
		return fmt.Errorf("its name has %d characters, and the most is %d", length, longestName)
	}
	switch group {
	case TemplateGroup:
		return validateTemplate(newTemplate(object))
	case ConstraintGroup:
		return e.validateConstraint(object)
	case mutationGroup:
		_, err = newMutator(object)
	case configGroup:
		if object.GetName() != configName {
			return fmt.Errorf("a Config must be named %q", configName)
		}
	case expansionGroup:
		var expander expansionapi.ExpansionTemplate
		if err = kube.ConvertJSON(object.Object, &expander); err == nil {
			return expansion.ValidateTemplate(&expander)
		}
	case providerGroup:
		var provider providerapi.Provider
		if err = kube.ConvertJSON(object.Object, &provider); err == nil {
			return externaldata.NewCache().Upsert(&provider)
		}
	}
	return err
}

func validateTemplate(t *template) error {
	decoded, err := t.decode()
	if err != nil {
		return err
	}
	if operations := decoded.Spec.Targets[0].Operations; len(operations) > 1 && slices.Contains(operations, registrationv1.OperationAll) {
		return errors.New("its operations hold '*' beside others")
	}
	_, err = t.crd()
	return err
}

func (e *Engine) validateConstraint(object *unstructured.Unstructured) error {
	if err := (&target.K8sValidationTarget{}).ValidateConstraint(object); err != nil {
		return err
	}
	// Without its template the kind is not served, which the API server says first.
	if t := e.templates[strings.ToLower(object.GetKind())]; t != nil {
		crd, err := t.crd()
		if err != nil {
			return err
		}
		if err := crds.ValidateCR(object, crd); err != nil {
			return err
		}
	}
	return validateAction(object)
}

func validateAction(constraint *unstructured.Unstructured) error {
	action, _, err := unstructured.NestedString(constraint.Object, "spec", "enforcementAction")
	if action == "" {
		return err
	}
	return util.ValidateEnforcementAction(util.EnforcementAction(action), constraint.Object)
}
