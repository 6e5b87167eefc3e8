package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/rules"
)

func TestTheReadRoleHasWhatRulesRead(t *testing.T) {
	const path, marker = "../../deploy/read.yaml", "`make docs` writes the rest of this file.\n"
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(written), marker)
	want += marker
	allows := func(group, resource, verb string) bool {
		var role rbacv1.ClusterRole
		if err := yaml.UnmarshalStrict([]byte(want), &role); err != nil {
			t.Fatal(err)
		}
		return rbac.RulesAllow(authorizer.AttributesRecord{Verb: verb, APIGroup: group, Resource: resource, ResourceRequest: true},
			role.Rules...)
	}
	for _, kind := range append(rules.Kinds(), profile.BuiltIn().WiredKinds()...) {
		plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion("v1"))
		// The guess makes gatewaies of Gateway, and elasticsearchs of Elasticsearch.
		resource := strings.NewReplacer("aies", "ays", "chs", "ches").Replace(plural.Resource)
		allowed := allows(kind.Group, resource, "get") && allows(kind.Group, resource, "list")
		// Secrets have a role of their own.
		if !allowed && kind != cluster.KindFor[corev1.Secret]() {
			want += fmt.Sprintf("- {apiGroups: [%q], resources: [%s], verbs: [get, list, watch]}\n", kind.Group, resource)
		}
	}
	if allows("", "secrets", "get") || allows("", "secrets", "list") {
		t.Error("the role shows Secrets")
	}
	if *updateDocs {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(written) != want {
		t.Error("deploy/read.yaml is out of date: run `make docs`")
	}
}
