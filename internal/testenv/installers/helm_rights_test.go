package installers_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// TestRightsOnHelmsRecords holds check against what the real Helm does when its user may not make one of its requests for Secrets.
func TestRightsOnHelmsRecords(t *testing.T) {
	plane := controlplane.New(t, controlplane.Options{APIServerOnly: true})
	for _, version := range []int{3, 4} {
		run := func(name, verbs string, story func(*tenant)) {
			t.Run(fmt.Sprintf("Helm %d %s", version, name), func(t *testing.T) {
				story(newTenant(t, plane, version, verbs))
			})
		}
		const noUpdate = "get, list, create, delete"
		run("installs without update, and leaves the release stuck", noUpdate, func(u *tenant) {
			u.expect(asTenant, "warning installer-forbidden", "")
			u.expectState("1", "pending-install")
			u.expect(asAdmin, "error release-stuck", "another operation")
		})
		run("fails an upgrade without update, after it has applied it", noUpdate, func(u *tenant) {
			u.expect(asAdmin, "", "")
			u.expect(asTenant, "error installer-forbidden", `cannot update resource "secrets"`)
			u.expectState("2", "deployed pending-upgrade")
			u.expect(asAdmin, "error release-stuck", "another operation")
		})
		run("does not install over a kept history without update", noUpdate, func(u *tenant) {
			u.expect(asAdmin, "", "")
			u.mustRun("uninstall", "app", "--keep-history")
			u.expect(asTenant, "error installer-forbidden", `cannot update resource "secrets"`)
		})
		run("does the same where a policy refuses the update", "'*'", func(u *tenant) {
			u.freezeSecrets()
			u.expect(asTenant, "warning admission-policy-violated", "")
			u.expectState("1", "pending-install")
			u.mustRun("uninstall", "app")
			u.expect(asAdmin, "", "")
			u.expect(asTenant, "error admission-policy-violated", "Secrets are frozen")
		})
		run("needs get only to trim the history", "list, create, update, delete", func(u *tenant) {
			u.expect(asTenant, "", "")
			for range 8 {
				u.mustRun("upgrade", "app", u.chart)
			}
			u.expect(asTenant, "", "")
			u.expect(asTenant, "error installer-forbidden", `cannot get resource "secrets"`)
		})
	}
}

const asAdmin, asTenant = "", "tenant"

// tenant is a user with every right on ConfigMaps in one namespace, and some on Secrets.
type tenant struct {
	*testing.T
	realHelm
	version          int
	namespace, chart string
}

func newTenant(t *testing.T, plane *controlplane.ControlPlane, version int, verbs string) *tenant {
	u := &tenant{T: t, realHelm: realHelm{plane, t.TempDir()}, version: version, namespace: plane.Namespace(t), chart: t.TempDir()}
	plane.Apply(t, u.namespace, fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant},
  rules: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}, {apiGroups: [""], resources: [secrets], verbs: [%s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
  roleRef: {kind: Role, name: tenant}, subjects: [{kind: User, name: tenant}]}`, verbs))
	const template = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {r: "{{ .Release.Revision }}"}}`
	u.must(os.CopyFS(u.chart, fstest.MapFS{
		"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: app, version: 1.0.0}")},
		"templates/all.yaml": {Data: []byte(template)},
	}))
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: asTenant, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: u.namespace, Verb: "list", Resource: "secrets"},
	}}
	u.await(func(ctx context.Context) (bool, error) {
		answer, err := plane.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		return err == nil && answer.Status.Allowed, err
	})
	return u
}

// freezeSecrets has a policy refuse the tenant's updates.
func (u *tenant) freezeSecrets() {
	u.plane.Apply(u.T, u.namespace, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: probe}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [secrets]}]},
  validations: [{expression: "request.userInfo.username != 'tenant' || request.namespace != '%[1]s'", message: Secrets are frozen}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [Deny]}}`, u.namespace))
	config := rest.CopyConfig(u.plane.Config)
	config.Impersonate.UserName = asTenant
	secrets := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets(u.namespace)
	u.await(func(ctx context.Context) (bool, error) {
		_, err := secrets.Patch(ctx, "probe", types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
		return apierrors.IsInvalid(err), nil
	})
}

// await is for bindings and policies, of which the API server learns only after a moment.
func (u *tenant) await(holds wait.ConditionWithContextFunc) {
	u.must(wait.PollUntilContextTimeout(u.Context(), 50*time.Millisecond, time.Minute, true, holds))
}

func (u *tenant) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *tenant) helm(args ...string) (refusal string) {
	refusal, err := u.run(u.Context(), u.version, append(args, "-n", u.namespace)...)
	u.must(err)
	return refusal
}

func (u *tenant) mustRun(args ...string) {
	u.Helper()
	if refusal := u.helm(args...); refusal != "" {
		u.Fatal(refusal)
	}
}

// expect runs check and then Helm. With no refusal, Helm must exit 0.
func (u *tenant) expect(user, findings, refusal string) {
	u.Helper()
	if got := u.check(user); got != findings {
		u.Errorf("check finds %q, want %q", got, findings)
	}
	got := u.helm("upgrade", "--install", "app", u.chart, "--kube-as-user="+user)
	if (got == "") != (refusal == "") || !strings.Contains(got, refusal) {
		u.Fatalf("Helm says %q, want %q", got, refusal)
	}
}

func (u *tenant) check(user string) string {
	client, err := live.Connect(u.Context(), "rights", u.plane.Config)
	u.must(err)
	builtIn := &engine.Engine{Profiles: profile.BuiltIn()}
	on, err := builtIn.Open(u.Context(), target.Options{Client: client})
	u.must(err)
	request := engine.Request{Inputs: []string{u.chart}}
	request.Options.Namespace, request.Options.As.User, request.Options.Applying.HelmVersion = u.namespace, user, u.version
	checked, err := builtIn.Check(u.Context(), on, request)
	u.must(err)
	var said []string
	for _, found := range checked.Result.Findings {
		said = append(said, fmt.Sprint(found.Severity, " ", found.Code))
	}
	if finding.HasBlocking(checked.Result.Gaps) {
		said = append(said, fmt.Sprint(checked.Result.Gaps))
	}
	return strings.Join(said, ", ")
}

// expectState compares the revision whose object is in the cluster, and the status of each record.
func (u *tenant) expectState(applied, statuses string) {
	u.Helper()
	core := u.plane.Client.CoreV1()
	object, err := core.ConfigMaps(u.namespace).Get(u.Context(), "app", metav1.GetOptions{})
	u.must(err)
	records, err := core.Secrets(u.namespace).List(u.Context(), metav1.ListOptions{LabelSelector: "owner=helm"})
	u.must(err)
	var got []string
	for _, record := range records.Items {
		got = append(got, record.Labels["status"])
	}
	if object.Data["r"] != applied || strings.Join(got, " ") != statuses {
		u.Errorf("revision %s is applied and the records are %s, want %s and %s", object.Data["r"], got, applied, statuses)
	}
}
