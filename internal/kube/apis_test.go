package kube

import (
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
)

func TestEmbeddedIsTheReleaseInGoMod(t *testing.T) {
	modules, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if want := "k8s.io/kubernetes v" + Embedded.String() + "."; !strings.Contains(string(modules), want) {
		t.Errorf("go.mod does not require %sx", want)
	}
}

func TestServedKindsFollowTheRelease(t *testing.T) {
	for _, test := range []struct {
		resource    string
		first, last uint
	}{
		{"policy/v1beta1, Resource=podsecuritypolicies", 22, 24},
		{"batch/v1beta1, Resource=cronjobs", 22, 24},
		{"autoscaling/v2beta2, Resource=horizontalpodautoscalers", 22, 25},
		{"autoscaling/v2, Resource=horizontalpodautoscalers", 23, 36},
		{"flowcontrol.apiserver.k8s.io/v1beta3, Resource=flowschemas", 26, 31},
		{"admissionregistration.k8s.io/v1, Resource=validatingadmissionpolicies", 30, 36},
		{"admissionregistration.k8s.io/v1beta1, Resource=validatingadmissionpolicies", 0, 0},
		{"apiextensions.k8s.io/v1beta1, Resource=customresourcedefinitions", 0, 0},
		{"apiregistration.k8s.io/v1, Resource=apiservices", 22, 36},
		{"/v1, Resource=endpoints", 22, 36},
	} {
		for minor := uint(22); minor <= 36; minor++ {
			served := slices.ContainsFunc(DefaultAPIs(version.MajorMinor(1, minor)), func(api API) bool {
				return api.GroupVersionResource().String() == test.resource
			})
			if want := minor >= test.first && minor <= test.last; served != want {
				t.Errorf("1.%d serves %s: got %t", minor, test.resource, served)
			}
		}
	}
}
