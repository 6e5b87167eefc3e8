package nodepool

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestKarpenterIgnores(t *testing.T) {
	required := func(terms string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
	}
	const sound = "{matchExpressions: [{key: team, operator: Exists}]}"
	const avoids = "{matchExpressions: [{key: karpenter.sh/nodepool, operator: DoesNotExist}]}"
	preferred := func(weight string) string {
		return "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [" +
			"{weight: 50, preference: " + sound + "}, {weight: " + weight + ", preference: " + avoids + "}]}}"
	}
	for _, test := range []struct{ spec, want string }{
		{"nodeSelector: {karpenter.sh/nodepool: a, karpenter.sh/capacity-type: spot, karpenter.k8s.aws/instance-cpu: '4'}", ""},
		{"nodeSelector: {notkarpenter.sh/team: a}", ""},
		{"nodeSelector: {karpenter.sh/initialized: 'true'}", "restricted label"},
		{"nodeSelector: {team.karpenter.sh/name: a}", "restricted label"},
		{"nodeSelector: {karpenter.k8s.aws/ec2nodeclass: default}", "restricted label"},
		{"nodeSelector: {kubernetes.io/hostname: a}", "by name"},
		{required(sound + ", {matchExpressions: [{key: karpenter.sh/registered, operator: DoesNotExist}]}"), "restricted label"},
		{required(sound + ", {matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [SPOT]}]}"), "none of"},
		{required("{matchExpressions: [{key: rank, operator: Gt, values: ['-1']}]}"), "compares rank"},
		{preferred("100"), "prefers"},
		{preferred("1"), ""},
	} {
		var spec corev1.PodSpec
		if err := yaml.UnmarshalStrict([]byte(test.spec), &spec); err != nil {
			t.Fatal(err)
		}
		if got := KarpenterIgnores(&spec); (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.spec, got, test.want)
		}
	}
}
