package audit

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
	psa "k8s.io/pod-security-admission/api"
	psachecks "k8s.io/pod-security-admission/policy"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
	"github.com/willrun/willrun/internal/policy/gatekeeper/reads"
)

// podSecurity holds every pod to one level of the Pod Security Standards.
type podSecurity struct {
	level      psa.LevelVersion
	evaluator  psachecks.Evaluator
	constraint *Constraint
}

var podSecurityReads = reads.Paths("metadata.annotations", "spec")

func newPodSecurity(level psa.Level, release *version.Version) (*podSecurity, error) {
	evaluator, err := admission.NewPodSecurityEvaluator(release)
	return &podSecurity{
		level:      psa.LevelVersion{Level: level, Version: psa.LatestVersion()},
		evaluator:  evaluator,
		constraint: &Constraint{Kind: "PodSecurity", Name: string(level), Action: gatekeeper.Deny},
	}, err
}

func (p *podSecurity) constraints() []*Constraint { return []*Constraint{p.constraint} }

func (p *podSecurity) audits(kind schema.GroupKind) bool { return kind == podKind }

func (p *podSecurity) review(_ context.Context, object *manifest.Object) ([]result, []finding.Gap, error) {
	var pod corev1.Pod
	if err := utiljson.Unmarshal(podSecurityReads.Prune(nil, object.JSON), &pod); err != nil {
		return nil, nil, decodingError(object, err)
	}
	var results []result
	for _, check := range p.evaluator.EvaluatePod(p.level, &pod.ObjectMeta, &pod.Spec) {
		if check.Allowed {
			continue
		}
		message := check.ForbiddenReason
		if check.ForbiddenDetail != "" {
			message += " (" + check.ForbiddenDetail + ")"
		}
		results = append(results, result{p.constraint, text{action: gatekeeper.Deny, message: message}})
	}
	return results, nil, nil
}

// decodingError names the field that has the wrong type, and its line.
func decodingError(object *manifest.Object, cause error) error {
	_, _, err := kube.Decode(object.GVK, object.JSON)
	if wrong := kube.TypeErrors(err); len(wrong) > 0 {
		return fmt.Errorf("%s: %s: %w", object.Locate(wrong[0].Field), object, wrong[0])
	}
	return fmt.Errorf("%s: %s: %w", object.Source, object, cause)
}
