package scc

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
)

const project = `
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations: {openshift.io/sa.scc.uid-range: 5000/100, openshift.io/sa.scc.supplemental-groups: "7000-7009,8000/10",
    openshift.io/sa.scc.mcs: "s0:c2,c1"}
`

// judged puts a pod's spec to constraints that everyone may use, each given as its name and fields.
func judged(t *testing.T, spec string, constraints ...string) Verdict {
	t.Helper()
	text := project
	for _, fields := range constraints {
		name, rest, _ := strings.Cut(fields, ": ")
		text += fmt.Sprintf(
			"---\n{apiVersion: security.openshift.io/v1, kind: %s, metadata: {name: %s}, groups: ['system:authenticated'], %s}\n",
			Kind.Kind, name, rest)
	}
	c, err := cluster.Load("-", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	pod := &corev1.Pod{}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	if pod.Spec.Containers == nil {
		pod.Spec.Containers = []corev1.Container{{Name: "a"}}
	}
	return Judge(t.Context(), c, pod, cluster.Get[corev1.Namespace](c, "", "shop"), nil)
}

func TestEachRuleRefusesOnePodAndAdmitsItsTwin(t *testing.T) {
	const anyone = "runAsUser: {type: RunAsAny}, "
	own := func(context string) string { return "containers: [{name: a, securityContext: {" + context + "}}]" }
	shared := func(context string) string { return "securityContext: {" + context + "}" }
	token := "volumes: [{name: v, projected: {sources: [{serviceAccountToken: {path: token%s}}]}}]"
	for _, c := range []struct{ constraint, admitted, refused, want string }{
		{"runAsUser: {type: MustRunAsRange}", shared("runAsUser: 5099"), shared("runAsUser: 5100"),
			"runAsUser 5100 (it allows 5000 to 5099)"},
		{"runAsUser: {type: MustRunAsRange, uidRangeMin: 1, uidRangeMax: 9}", own("runAsUser: 9"), own("runAsUser: 5000"),
			`runAsUser 5000 (it allows 1 to 9) in container "a"`},
		{"runAsUser: {type: MustRunAs, uid: 7}", shared("runAsUser: 8") + ", " + own("runAsUser: 7"), shared("runAsUser: 8"),
			"runAsUser 8 (it allows 7)"},
		{"runAsUser: {type: MustRunAsNonRoot}", shared("runAsUser: 1"), shared("runAsUser: 0"), "runAsUser 0"},
		{"runAsUser: {type: MustRunAsNonRoot}", "", shared("runAsNonRoot: false"), "runAsNonRoot: false"},
		{anyone + "fsGroup: {type: MustRunAs}", shared("fsGroup: 7000"), shared("fsGroup: 7001"), "fsGroup 7001 (it allows 7000)"},
		{anyone + "supplementalGroups: {type: MustRunAs}", shared("supplementalGroups: [7009, 8009]"), shared("supplementalGroups: [8010]"),
			"7000 to 7009, 8000 to 8009"},
		{anyone + "seLinuxContext: {type: MustRunAs}", shared("seLinuxOptions: {level: 's0:c1,c2'}"),
			shared("seLinuxOptions: {level: 's0:c1,c3'}"), "SELinux level"},
		{anyone + "seLinuxContext: {type: MustRunAs}", "", own("seLinuxOptions: {type: spc_t}"), "spc_t"},
		{anyone, "", shared("seccompProfile: {type: RuntimeDefault}"), "seccomp profile runtime/default"},
		{anyone + "seccompProfiles: [docker/default]", own("seccompProfile: {type: RuntimeDefault}"),
			own("seccompProfile: {type: Unconfined}"), "unconfined"},
		{anyone + "allowHostPID: true", "hostPID: true", "hostIPC: true", "hostIPC: true"},
		{anyone + "allowHostNetwork: true", "hostNetwork: true", "containers: [{name: a, ports: [{containerPort: 80, hostPort: 80}]}]",
			"host port 80"},
		{anyone, own("privileged: false"), own("privileged: true"), "privileged: true"},
		{anyone + "allowPrivilegeEscalation: false", "", own("allowPrivilegeEscalation: true"), "allowPrivilegeEscalation: true"},
		{anyone + "readOnlyRootFilesystem: true", "", own("readOnlyRootFilesystem: false"), "readOnlyRootFilesystem: false"},
		{anyone + "allowedCapabilities: [KILL], defaultAddCapabilities: [CHOWN]", own("capabilities: {add: [KILL, CHOWN]}"),
			own("capabilities: {add: [NET_RAW]}"), "NET_RAW"},
		{anyone + "volumes: ['*']", "volumes: [{name: v, nfs: {server: s, path: /}}]", "volumes: [{name: v, hostPath: {path: /}}]",
			"hostPath volume v"},
		{anyone + "volumes: [cephFS]", "volumes: [{name: v, cephfs: {monitors: []}}]", "volumes: [{name: v, emptyDir: {}}]",
			"emptyDir volume v"},
		{anyone + "volumes: [secret]", fmt.Sprintf(token, ""), fmt.Sprintf(token, ", audience: vault"), "projected volume v"},
		{anyone + "allowedFlexVolumes: [{driver: a}]", "volumes: [{name: v, flexVolume: {driver: a}}]",
			"volumes: [{name: v, flexVolume: {driver: b}}]", "driver b"},
		{anyone + "allowedUnsafeSysctls: ['net.core.*']", shared("sysctls: [{name: net.core.somaxconn}]"),
			shared("sysctls: [{name: kernel.msgmax}]"), "kernel.msgmax"},
		{anyone + "forbiddenSysctls: ['kernel.*']", shared("sysctls: [{name: net.ipv4.tcp_syncookies}]"),
			shared("sysctls: [{name: kernel.shm_rmid_forced}]"), "shm_rmid_forced"},
		{anyone + "userNamespaceLevel: RequirePodLevel", "hostUsers: false", "", "hostUsers"},
	} {
		if verdict := judged(t, c.admitted, "c: "+c.constraint); !verdict.Admitted() {
			t.Errorf("%s does not admit {%s}: %+v", c.constraint, c.admitted, verdict)
		}
		nearest := judged(t, c.refused, "c: "+c.constraint).Nearest
		if nearest == nil || len(nearest.Violations) != 1 || !strings.Contains(nearest.Violations[0].String(), c.want) {
			t.Errorf("%s gives {%s} %+v, want just %s", c.constraint, c.refused, nearest, c.want)
		}
	}
}

func TestOrder(t *testing.T) {
	const ranged, anyone = "runAsUser: {type: MustRunAsRange}", "runAsUser: {type: RunAsAny}"
	for want, constraints := range map[string][]string{
		"urgent":   {"narrow: " + ranged, "urgent: priority: 1, " + anyone},
		"narrow":   {"any: " + anyone, "narrow: " + ranged},
		"dropping": {"all: " + ranged, "dropping: requiredDropCapabilities: [ALL], " + ranged},
		"portless": {"host: allowHostPorts: true, " + ranged, "portless: " + anyone},
		"first":    {"second: " + ranged, "first: " + ranged},
	} {
		if got := judged(t, "", constraints...).Nearest.Constraint; got != want {
			t.Errorf("of %q the pod gets %s, want %s", constraints, got, want)
		}
	}
}

func TestWhatIsAssigned(t *testing.T) {
	for constraint, want := range map[string]string{
		"runAsUser: {type: MustRunAsNonRoot}": "{} {runAsNonRoot: true}",
		"runAsUser: {type: MustRunAsRange}, fsGroup: {type: MustRunAs}, seLinuxContext: {type: MustRunAs}, seccompProfiles: " +
			"[runtime/default], " +
			"requiredDropCapabilities: [ALL], allowPrivilegeEscalation: false": "{fsGroup: 7000, seLinuxOptions: {level: " +
			"'s0:c2,c1'}, seccompProfile: {type: RuntimeDefault}} " +
			"{runAsUser: 5000, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}",
	} {
		spec := judged(t, "", "c: "+constraint).Nearest.Pod.Spec
		got, gotErr := yaml.Marshal([]any{spec.SecurityContext, spec.Containers[0].SecurityContext})
		var contexts any
		wantErr := yaml.Unmarshal([]byte("["+strings.Replace(want, "} {", "}, {", 1)+"]"), &contexts)
		if wanted, err := yaml.Marshal(contexts); gotErr != nil || wantErr != nil || err != nil || string(got) != string(wanted) {
			t.Errorf("%s assigns\n%s\nwant %s", constraint, got, want)
		}
	}
}
