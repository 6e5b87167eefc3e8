package live

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster/surroundings"
)

func dryRunConfigMap(t *testing.T, kubeconfig string) (surroundings.DryRunResult, error) {
	client := connect(t, kubeconfig)
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}}
	return client.DryRunner()(t.Context(), surroundings.DryRunRequest{API: client.listable[configMaps], Object: object})
}

func TestNoDryRunIsSentWithoutTheRight(t *testing.T) {
	result, err := dryRunConfigMap(t, shared.Get(t).User(t, "visitor"))
	if err != nil || result.Unsent != "there is no permission to create configmaps in namespace default" {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestFaultOnTheWayIsNoRefusal(t *testing.T) {
	plane := shared.Get(t)
	for _, code := range []int{http.StatusForbidden, http.StatusBadGateway} {
		result, err := dryRunConfigMap(t,
			plane.Proxy(t, plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/configmaps") {
					http.Error(w, "the gateway says no", code)
				} else {
					server.ServeHTTP(w, r)
				}
			}))
		if err == nil || !strings.Contains(err.Error(), "failed while making a dry run") {
			t.Errorf("after %d: %+v, %v", code, result, err)
		}
	}
}
