package cis

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

const trivyOperator = "trivy-operator"

var trivyReports = schema.GroupKind{Group: "aquasecurity.github.io", Kind: "ClusterInfraAssessmentReport"}

// trivyReport is the part of a ClusterInfraAssessmentReport that is read.
type trivyReport struct {
	Report *struct {
		Checks []struct {
			ID                 string `json:"checkID"`
			Title, Remediation string
			Success            bool
		}
	}
}

func (g *gatherer) readTrivyReports() {
	for _, object := range g.cluster.List(trivyReports, "") {
		e := g.evidence[reportedNode(object)]
		if e == nil {
			continue
		}
		var content trivyReport
		text, err := json.Marshal(object)
		if err != nil || json.Unmarshal(text, &content) != nil || content.Report == nil {
			e.faults = append(e.faults, Cause{
				Message: "its " + trivyReports.Kind + " holds no readable report", Advice: "Delete it, and restart trivy-operator.",
			})
			continue
		}
		s := section{benchmark: trivyOperator, source: trivyReports.Kind + " " + object.GetName(), time: object.GetCreationTimestamp().Time}
		for _, check := range content.Report.Checks {
			o := controlResult{control: unique.Make(control{trivyOperator, check.ID, check.Title, check.Remediation}), state: fail}
			if check.Success {
				o.state = pass
			}
			s.results = append(s.results, o)
		}
		e.trivy = &s
	}
}

// reportedNode follows trivy-operator's builder, which moves a name that is too long for a label to an annotation.
func reportedNode(object kube.Object) string {
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == "Node" {
			return owner.Name
		}
	}
	const key = "trivy-operator.resource.name"
	return cmp.Or(object.GetLabels()[key], object.GetAnnotations()[key], strings.TrimPrefix(object.GetName(), "node-"))
}

// trivyCauses asks `why` about an installed trivy-operator, and returns what keeps it from each node.
func (g *gatherer) trivyCauses() (map[string]Cause, error) {
	// It only adds a cause, so what cannot be read for it is no gap.
	t := g.target.Clone()
	c := t.Cluster
	var subjects []diagnose.Subject
	for _, deployment := range cluster.List[appsv1.Deployment](c, "") {
		isOperator := func(c corev1.Container) bool { return strings.Contains(c.Image, trivyOperator) }
		if slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, isOperator) {
			subjects = append(subjects, diagnose.Subject{Kind: "Deployment", Namespace: deployment.Namespace, Name: deployment.Name})
		}
	}
	if len(subjects) == 0 {
		return nil, c.Err()
	}
	options := diagnose.Options{Engine: g.Diagnose.Engine, SkipNextRestart: true, NoLogs: true, OnlyWorkloads: true}
	result, err := diagnose.Why(g.ctx, t, subjects, options)
	if err != nil {
		return nil, err
	}
	causes := map[string]Cause{}
	for _, progress := range result.Outcomes {
		for _, node := range progress.Missing {
			index := slices.IndexFunc(result.Findings, func(found finding.Finding) bool {
				return found.IsError() && found.Code != finding.OutcomeMissing && (found.Nodes == nil || slices.Contains(found.Nodes, node))
			})
			cause := Cause{Code: finding.OutcomeMissing, Message: "nothing is seen to stop it, so the node may be next"}
			if index >= 0 {
				cause = causeOf(result.Findings[index], node)
			}
			cause.Message = "trivy-operator has not scanned it: " + cause.Message
			cause.Advice = strings.TrimSpace(cause.Advice + " `willrun cis plan` scans it without the operator.")
			causes[node] = cause
		}
	}
	return causes, nil
}
