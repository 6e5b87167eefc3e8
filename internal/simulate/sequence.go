package simulate

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/rules/connect"
)

// sequence tells the rules of the stage connect about the install.
type sequence struct{ *Simulation }

func (s sequence) Step(index int) connect.Step {
	step := s.plan.Steps[index]
	known := connect.Step{Hook: step.Hook, Waits: step.Wait}
	if step.Health != nil {
		known.Wave = step.Health.Setting
	}
	group := ""
	if len(step.Objects) > 0 {
		if installer := s.plan.RouteOf(step.Objects[0]).Installer; installer != nil {
			group = installer.GVK.Group
		}
	}
	switch {
	case group == "argoproj.io":
		known.Sender = connect.ArgoCD
	case strings.HasSuffix(group, ".fluxcd.io"):
		known.Sender = connect.Flux
	case step.Release != nil || step.Hook != "":
		known.Sender = connect.Helm
	}
	return known
}

func (s sequence) Waiter(sent *rules.Sent, stalled kube.Object) string {
	health := s.plan.Steps[sent.Step].Health
	isUnknown := !kube.IsBuiltInGroup(sent.ID.Group) && !install.ReportsReadiness(sent.ID.GroupKind)
	if isUnknown || !health.Covers(sent.Written) || health.IsHealthy(stalled) {
		return ""
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(sent.Application, "the installer"), health.Setting)
}

func (s sequence) Follows(later, earlier string) bool { return s.plan.Follows(later, earlier) }

func (s sequence) Intercepting(configuration, object, old kube.Object) []string {
	request := admission.Request{Object: object, Old: old, User: admission.Installer}
	kind := kube.KindOf(object)
	if versions := kube.BuiltInVersions(kind); len(versions) > 0 {
		request.API = versions[0].API
	} else if api, served := s.server.API(object.GetObjectKind().GroupVersionKind()); served {
		request.API = api
	} else {
		return nil
	}
	if kind == podKind {
		request.User = serviceaccount.UserInfo("kube-system", "replicaset-controller", "")
	}
	names, _ := s.server.Intercepting(s.ctx, configuration, request) // An object that admission cannot convert has been reported.
	return names
}
