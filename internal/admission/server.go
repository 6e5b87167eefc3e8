// Package admission is the API server in miniature: it decodes, admits and validates one request at a time.
// Unlike the real one it goes on after a refusal, so that every blocker is found at once. It stores nothing.
package admission

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/kubernetes/pkg/apis/core"
	podsecurity "k8s.io/pod-security-admission/policy"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy"
	"github.com/willrun/willrun/internal/policy/celpolicy"
	"github.com/willrun/willrun/internal/profile"
)

// Server judges requests against a cluster as it stands at each call.
type Server struct {
	cluster      *cluster.Cluster
	surroundings *surroundings.Surroundings
	engines      []policy.Engine
	plugins      []plugin
	podSecurity  podsecurity.Evaluator
	cel          *celpolicy.Evaluator
	quota        *quotaUsage
	schemas      map[schemaKey]*customSchema
	// missingNamespaces were added to the cluster only so that the checks after the first can go on.
	missingNamespaces sets.Set[string]
	openShiftNodes    *bool
	// Installing reports whether an object is one that the input brings, at any step.
	Installing func(kind schema.GroupKind, namespace, name string) bool
	Platform   Platform
	// Meshes stand in for sidecar injectors.
	Meshes []*profile.Mesh
	// Implied gives a kind that the cluster must serve, though the snapshot does not say so.
	Implied func(kind schema.GroupVersionKind) (kube.API, bool)
}

// New returns a server for the cluster. The engines stand in for their webhooks.
func New(c *cluster.Cluster, around *surroundings.Surroundings, engines ...policy.Engine) (*Server, error) {
	s := &Server{
		cluster: c, surroundings: around, engines: engines, cel: celpolicy.New(c, around),
		schemas: map[schemaKey]*customSchema{}, missingNamespaces: sets.New[string](),
		Installing: func(schema.GroupKind, string, string) bool { return false },
		Implied:    func(schema.GroupVersionKind) (kube.API, bool) { return kube.API{}, false },
	}
	var err error
	if s.plugins, err = newPlugins(c, around.Settings); err != nil {
		return nil, fmt.Errorf("setting up the admission plugins: %w", err)
	}
	if s.podSecurity, err = NewPodSecurityEvaluator(c.Version); err != nil {
		return nil, fmt.Errorf("setting up Pod Security: %w", err)
	}
	if s.quota, err = newQuotaUsage(c); err != nil {
		return nil, fmt.Errorf("setting up quota: %w", err)
	}
	return s, nil
}

// Installer is the user who installs the input. Its name is not known; its rights are taken as enough.
var Installer user.Info = &user.DefaultInfo{Name: "kubernetes-admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}

// NamedInstaller is an installer whose user is known.
type NamedInstaller struct{ user.Info }

// isInstaller tells an installer from a controller.
func isInstaller(who user.Info) bool {
	_, isNamed := who.(NamedInstaller)
	return isNamed || who == Installer
}

// Request creates an object, or updates Old. Both are in the version of API.
type Request struct {
	API    kube.API
	Object kube.Object
	Old    kube.Object
	User   user.Info

	// size is how many bytes the installer sends, or 0 for what a controller makes.
	size int
	// mutated means that Object has been through the real API server's mutation.
	mutated bool
	// withoutDoubted leaves out the sidecars that are not certain.
	withoutDoubted bool
}

// Response holds findings without their object, stage and location, which only the caller knows.
type Response struct {
	// Object is what would be stored, in its preferred version. It is set even if the request is refused.
	Object   kube.Object
	Findings []finding.Finding
	Gaps     []finding.Gap

	serverChecks []serverCheck
	// warnings are those of the kind's registry strategy, reported or not.
	warnings []string
	// asksServer marks a request that the API server judges by a setting which no object shows.
	asksServer bool
	// doubtedInjection says why a sidecar that Object has is not certain.
	doubtedInjection string
}

// Refused reports whether the request fails.
func (r *Response) Refused() bool {
	return finding.HasError(r.Findings)
}

// Merge adds another response's findings and gaps.
func (r *Response) Merge(other Response) {
	r.add(policy.Decision{Findings: other.Findings, Gaps: other.Gaps})
}

func (r *Response) add(decision policy.Decision) {
	r.Findings = append(r.Findings, decision.Findings...)
	r.Gaps = append(r.Gaps, decision.Gaps...)
	for _, open := range decision.ServerChecks {
		r.leaveToServer(open.Gap, open.Source)
	}
}

func (r *Response) report(severity finding.Severity, code finding.Code, field, format string, args ...any) {
	r.Findings = append(r.Findings, finding.Finding{Code: code, Severity: severity, Field: field, Message: fmt.Sprintf(format, args...)})
}

func (r *Response) refuse(code finding.Code, field, format string, args ...any) {
	r.report(finding.Error, code, field, format, args...)
}

// advise gives the last finding advice of its own.
func (r *Response) advise(format string, args ...any) {
	r.Findings[len(r.Findings)-1].Advice = fmt.Sprintf(format, args...)
}

// Admit runs a request through mutation, validation and validating admission, in the API server's order.
// Quota comes last and changes with every pod, so it is a call of its own: CheckQuota.
// A live cluster's API server then has its say too, in a dry run.
func (s *Server) Admit(ctx context.Context, request Request) (Response, error) {
	response, err := s.admitDoubting(ctx, request)
	if err != nil {
		return Response{}, err
	}
	return s.askServer(ctx, request, response)
}

func (s *Server) admit(ctx context.Context, request Request) (Response, error) {
	r, err := s.newReview(ctx, request)
	if err != nil {
		return Response{}, err
	}
	r.checkNamespace()
	if pod, isPod := r.object.(*core.Pod); isPod && request.mutated {
		nameTokenVolume(pod)
		// A dry run that was not made as the controller got the constraints of whoever made it.
		if err := r.constrain(); err != nil {
			return Response{}, err
		}
	} else if !request.mutated {
		r.defaultByPlatform()
		if err := r.mutate(); err != nil {
			return Response{}, err
		}
	}
	if r.attributes.GetReinvocationContext().ShouldReinvoke() {
		// What a policy added, such as a sidecar, gets the plugins' defaults too.
		r.attributes.GetReinvocationContext().SetIsReinvoke()
		if err := r.mutate(); err != nil {
			return Response{}, err
		}
	}
	r.validateFields()
	r.checkSize(request.size)
	r.checkConversion()
	r.validateByPlugins()
	r.reportConstraints()
	r.validateByPlatform()
	if err := r.validateByPolicies(); err != nil {
		return Response{}, err
	}
	return r.finish()
}
