package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
)

// userOf is whom admission takes a step's requests to come from.
func userOf(step install.Step) user.Info {
	if step.As.User == "" {
		return admission.Installer
	}
	return admission.NamedInstaller{Info: step.As.Info()}
}

// authorize judges the requests by which the step's user sends an admitted object.
func (s *Simulation) authorize(a *attempt, api kube.API, step install.Step) {
	if step.As.User == "" || a.Object == nil {
		return
	}
	how := s.applyOf(a.Written, step)
	method := how.Method
	changes := a.Old == nil || differs(a.Old, a.Object)
	var verbs []string
	// Helm reads the objects of a release for their owner, and sends its hooks and CRDs unseen. Other clients read to make a patch.
	readsFirst := method == install.ClientSide || method == install.Replace && a.Old != nil
	if step.Release != nil && step.Hook == "" || step.Helm == 0 && readsFirst {
		verbs = append(verbs, "get")
	}
	switch {
	case a.Old == nil && method == install.ServerSide:
		verbs = append(verbs, "create", "patch")
	case a.Old == nil:
		verbs = append(verbs, "create")
	case method == install.Replace:
		verbs = append(verbs, "update")
	case method == install.ServerSide || changes:
		verbs = append(verbs, "patch")
	}
	if how.AlsoUses != nil {
		verbs = append(verbs, slices.DeleteFunc(how.AlsoUses(a.Old != nil, changes), func(verb string) bool {
			return slices.Contains(verbs, verb)
		})...)
	}
	isPost := a.Old == nil && method != install.ServerSide
	a.Merge(s.require(step.As, need{API: api, ID: a.ID, verbs: verbs, isPost: isPost}))
	if changes {
		a.Merge(s.checkEscalation(step.As, a.Object, isPost))
	}
}

// differs leaves out what the API server and kubectl keep for themselves.
func differs(old, updated kube.Object) bool {
	var contents [2]map[string]any
	for i, object := range []kube.Object{old, updated} {
		content, err := kube.ToUnstructured(object.DeepCopyObject().(kube.Object))
		if err != nil {
			return true
		}
		annotations := content.GetAnnotations()
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		unstructured.RemoveNestedField(content.Object, "status")
		content.Object["metadata"] = []map[string]string{content.GetLabels(), annotations}
		contents[i] = content.Object
	}
	return !equality.Semantic.DeepEqual(contents[0], contents[1])
}

// authorizeOn judges further requests about an object, and reports whether they may be made. Why begins with ", " or is "".
func (s *Simulation) authorizeOn(id cluster.ID, as install.Identity, why string, verbs ...string) bool {
	response := s.rightsOn(id, as, why, verbs...)
	s.reportOn(id.Object(), response)
	return !response.Refused()
}

func (s *Simulation) rightsOn(id cluster.ID, as install.Identity, why string, verbs ...string) (response admission.Response) {
	if as.User == "" {
		return response
	}
	apis := s.cluster.APIs()
	i := slices.IndexFunc(apis, func(api kube.API) bool { return api.GroupKind() == id.GroupKind })
	if i < 0 {
		return response
	}
	return s.require(as, need{API: apis[i], ID: id, verbs: verbs, isPost: true, why: why})
}

// reportOn records what stops the installer at an object that is not among those it sends.
func (s *Simulation) reportOn(object finding.Object, response admission.Response) {
	for _, found := range response.Findings {
		found.Stage, found.Object = finding.Apply, object
		s.result.Findings = append(s.result.Findings, found)
	}
	s.result.Gaps = append(s.result.Gaps, response.Gaps...)
}

// need is some verbs on one object, or on all of its kind.
type need struct {
	API   kube.API
	ID    cluster.ID
	verbs []string
	// isPost means that a create has no name in its URL, so a rule with resourceNames does not allow it.
	isPost bool
	why    string
}

func (s *Simulation) require(as install.Identity, n need) (response admission.Response) {
	var denied []string
	for _, verb := range n.verbs {
		request := access.Request{
			User: as.Info(), Verb: verb, APIGroup: n.API.Group, Resource: n.API.Resource, Namespace: n.ID.Namespace, Name: n.ID.Name,
		}
		if verb == "create" && n.isPost {
			request.Name = ""
		} else if n.ID.GroupKind == namespaceKind {
			request.Namespace = n.ID.Name // The API server takes a namespace to be in itself.
		}
		denial, err := s.rights.Denies(s.ctx, request)
		if gap := s.doubtOfRights(as, denial, err); gap != nil {
			response.Gaps = []finding.Gap{*gap}
		} else if denial != nil {
			denied = append(denied, verb)
		}
	}
	if len(denied) == 0 {
		return response
	}
	anyOf, where := strings.Replace(prose.And(denied), " and ", " or ", 1), " at the cluster's scope"
	if n.ID.Namespace != "" {
		where = " in namespace " + n.ID.Namespace
	}
	response.Findings = []finding.Finding{{
		Code: finding.InstallerForbidden, Severity: finding.Error,
		Message: fmt.Sprintf("%s may not %s %s%s%s",
			nameOfUser(as), anyOf, n.API.GroupVersionResource().GroupResource(), where, n.why),
	}}
	return response
}

// doubtOfRights returns a gap if a request could not be judged, or if what denies it is not all that is to be known.
func (s *Simulation) doubtOfRights(as install.Identity, denial *access.Denial, err error) *finding.Gap {
	subject, why := finding.Object{Kind: rbacv1.UserKind, Name: as.User}, ""
	if namespace, name, notAccount := serviceaccount.SplitUsername(as.User); notAccount == nil {
		subject = finding.Object{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}
		// What makes an account binds it too.
		kind := cluster.KindFor[corev1.ServiceAccount]()
		if denial != nil && s.cluster.Awaited != nil && s.cluster.Get(kind, namespace, name) == nil {
			why = s.cluster.Awaited(kind, namespace, name)
		}
	}
	if err != nil {
		why = err.Error()
	} else if denial != nil {
		why = cmp.Or(denial.Doubt, why)
	}
	if why == "" {
		return nil
	}
	return &finding.Gap{Code: finding.NotRead, Subject: subject, What: "the rights of " + nameOfUser(as), Why: why, Blocking: true}
}

func nameOfUser(as install.Identity) string {
	if namespace, name, notAccount := serviceaccount.SplitUsername(as.User); notAccount == nil {
		return "service account " + namespace + "/" + name
	}
	return "user " + as.User
}

func (s *Simulation) checkEscalation(as install.Identity, object kube.Object, isPost bool) (response admission.Response) {
	name := object.GetName()
	if isPost {
		name = ""
	}
	escalation, err := s.rights.Escalates(s.ctx, as.Info(), object, name)
	var denial *access.Denial
	if escalation != nil {
		denial = &escalation.Denial
	}
	if gap := s.doubtOfRights(as, denial, err); gap != nil {
		return admission.Response{Gaps: []finding.Gap{*gap}}
	} else if escalation == nil {
		return response
	}
	found, waiver := finding.Finding{Code: finding.InstallerEscalates, Severity: finding.Error, Field: "rules"}, escalation.Waiver
	var lacking []string
	for _, rule := range escalation.Lacking {
		lacking = append(lacking, describeRule(rule))
	}
	rights := fmt.Sprintf("rights that %s lacks: %s", nameOfUser(as), strings.Join(prose.Abridged(lacking, 3), "; "))
	switch role := map[string]string{"roles": "Role ", "clusterroles": "ClusterRole "}[waiver.Resource] + waiver.Name; {
	case waiver.Verb != "bind":
		found.Message = "it gives " + rights
	case len(lacking) > 0:
		found.Field, found.Message = "roleRef.name", "it binds "+role+", which gives "+rights
		found.Advice = "Bind a role with fewer rights, or have an administrator allow the user to bind this one."
	default:
		found.Field, found.Message = "roleRef.name", fmt.Sprintf("%s does not exist yet, so %s may not bind it", role, nameOfUser(as))
		found.Advice = "Create the role first, or have an administrator allow the user to bind it."
	}
	return admission.Response{Findings: []finding.Finding{found}}
}

func describeRule(rule rbacv1.PolicyRule) string {
	on := slices.Clone(rule.NonResourceURLs)
	for _, resource := range rule.Resources {
		for _, group := range rule.APIGroups {
			on = append(on, strings.TrimSuffix(resource+"."+group, "."))
		}
	}
	return strings.Join(rule.Verbs, ", ") + " on " + strings.Join(append(on, rule.ResourceNames...), " ")
}
