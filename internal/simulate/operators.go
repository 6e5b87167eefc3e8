package simulate

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// Predicted is a workload that an operator will make, with what was found of it.
type Predicted struct {
	*profile.Prediction
	Summary  finding.Workload
	Findings []finding.Finding
}

// CheckWorkloads lets the operators act on what was installed, and reports on all workloads.
func (s *Simulation) CheckWorkloads() ([]Predicted, error) {
	instances := s.profiles.Concerned(s.view)
	var predictions []*profile.Prediction
	for _, instance := range instances {
		predictions = append(predictions, instance.Predict()...)
	}
	predicted, err := s.checkWith(predictions)
	if err != nil {
		return nil, err
	}
	for _, instance := range instances {
		s.result.Findings = append(s.result.Findings, s.checked(instance, profile.ForCheck)...)
		s.result.Gaps = append(s.result.Gaps, instance.Gaps...)
	}
	s.checkAddonRules()
	s.awaitRest()
	if err := s.addCustoms(instances, predictions); err != nil {
		return nil, err
	}
	s.qualifyAddons()
	return predicted, nil
}

// checkWith adds predicted workloads to the active ones, and checks all. Those that end by themselves come one at a time,
// so each is judged alone and takes no room. Some of them end before the others start.
func (s *Simulation) checkWith(predictions []*profile.Prediction) (all []Predicted, err error) {
	var first, longRunning, finishing []*workload.Workload
	for _, p := range predictions {
		w, err := s.newPredicted(p)
		switch {
		case err != nil:
			return nil, err
		case w == nil:
		case w.Finishes() && p.First:
			first = append(first, w)
		case w.Finishes() || w.Object == nil:
			finishing = append(finishing, w)
		default:
			longRunning = append(longRunning, w)
		}
	}
	results := map[*workload.Workload]workload.Result{}
	for _, w := range first {
		if results[w], err = s.manager.CheckPredicted(w); err != nil {
			return nil, err
		}
	}
	if len(longRunning) > 0 {
		if err := s.manager.Settle(slices.Concat(s.manager.Active(), longRunning)...); err != nil {
			return nil, err
		}
	}
	if err := s.check(s.manager.Active()); err != nil {
		return nil, err
	}
	reported := causes{}
	for _, w := range slices.Concat(first, longRunning, finishing) {
		result, isChecked := results[w]
		if !isChecked {
			if result, err = s.manager.CheckPredicted(w); err != nil {
				return nil, err
			}
		}
		s.attributeToOperator(w.Prediction, &result.Summary, result.Findings)
		var isRepeat bool
		if result.Findings, isRepeat = reported.sift(w.Prediction, result.Findings); isRepeat {
			continue
		}
		s.addResult(result)
		all = append(all, Predicted{w.Prediction, result.Summary, result.Findings})
	}
	return all, nil
}

// newPredicted sends a workload as its operator would. It returns nil if there is nothing to judge.
func (s *Simulation) newPredicted(p *profile.Prediction) (*workload.Workload, error) {
	namespace, account := p.Instance.User()
	a := workload.Applied{Origin: s.originOf(p.Object, namespace), Prediction: p}
	if !rules.MakesPods(a.ID) || p.Pin != "" && !rules.Finishes(a.ID) {
		return nil, fmt.Errorf("%s: a profile cannot predict %s: it must be a workload, and with perNode a Job or a Pod",
			p.Object.Source, p.Object)
	}
	if s.server.Installing(a.ID.GroupKind, a.ID.Namespace, a.ID.Name) || p.Pin != "" && len(p.Nodes) == 0 {
		return nil, nil
	}
	// An operator deletes and recreates what it cannot update, so no field is immutable.
	existed := s.server.Existing(a.ID.GroupKind, a.ID.Namespace, a.ID.Name) != nil
	if existed && p.Unchanged && p.Doubt == "" {
		p.Doubt = "it exists, and the input changes nothing that it is made from"
	}
	if !existed && s.releasePods(p, a.ID.Namespace) && p.Unchanged && p.Doubt == "" {
		p.Doubt = "its pods exist, and the input changes nothing that they are made from"
	}
	var request admission.Request
	if len(p.Unreadable) > 0 {
		a.Findings = unreadable(p)
	} else if request, a.Response = s.server.Decode(p.Object, namespace); request.Object != nil {
		s.uninstall(a.ID)
		s.makeAccount(request.Object, a.ID.Namespace)
		request.User = serviceaccount.UserInfo(namespace, account, "")
		response, err := s.server.Admit(s.ctx, request)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", p.Object.Source, p.Object, err)
		}
		a.Object = response.Object
		a.Merge(response)
		// Numbered pods meet the quota one after the other, as each is created.
		if !p.Numbered || a.ID.GroupKind != podKind {
			a.Merge(s.server.CheckQuota(a.Object, nil))
		}
	}
	return s.manager.New(a), nil
}

// releasePods deletes the pods that a workload of the profile's pods stands for, where the operator keeps them in another way.
// They have all the labels of its template. It reports whether there were any.
func (s *Simulation) releasePods(p *profile.Prediction, namespace string) (found bool) {
	set := labels.Set{}
	for key, value := range gjson.GetBytes(p.Object.JSON, kube.InTemplate(p.Object.GVK.Kind, "metadata.labels")).Map() {
		set[key] = value.String()
	}
	if p.Name == "" || len(set) == 0 {
		return false
	}
	for _, pod := range s.cluster.Select(podKind, namespace, set) {
		id := cluster.IDOf(pod)
		if before, isChanged := s.before[id]; !isChanged || before != nil {
			s.cluster.Delete(podKind, id.Namespace, id.Name)
			found = true
		}
	}
	return found
}

func unreadable(p *profile.Prediction) (findings []finding.Finding) {
	for _, setting := range p.Unreadable {
		findings = append(findings, finding.Finding{
			Code: finding.SettingUnreadable, Severity: finding.Error, Value: setting.Value, Advice: setting.Advice,
			Message: fmt.Sprintf("%s never makes it: %s", p.Instance.Profile.Name, setting),
		})
	}
	return findings
}

// attributeToOperator marks what was found of a predicted workload as its operator's, and points it at what the user can change.
func (s *Simulation) attributeToOperator(p *profile.Prediction, summary *finding.Workload, findings []finding.Finding) {
	summary.CreatedBy = p.Instance.Profile.Name
	for i := range findings {
		found := &findings[i]
		found.CreatedBy, found.Location = summary.CreatedBy, s.locate(p.Owner, "")
		if found.Stage == finding.Apply {
			found.Stage = finding.Create
		}
		if found.Code == finding.SettingUnreadable {
			if s.nameValue(found, p.Instance.Object) {
				found.Message += "; it comes from the Helm value " + found.Value
			}
		} else if found.Severity != finding.Info {
			s.nameDrivers(found, p)
		}
	}
	if profile.Soften(findings, p.Doubt); p.Doubt != "" && summary.Verdict != finding.Unknown {
		summary.Verdict = finding.Runs
	}
}

// checked returns the findings of an add-on's own checks.
func (s *Simulation) checked(instance *profile.Instance, command string) []finding.Finding {
	findings := instance.Check(command)
	for i := range findings {
		findings[i].Location = s.locate(instance.Object, findings[i].Field)
		s.nameValue(&findings[i], instance.Object)
	}
	return findings
}
