package simulate_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/simulate"
)

var sleepSeeds = flag.Int("sleep-seeds", 30, "how many installs to compare with and without sleeping workloads")

// crowd makes workloads that compete for three small nodes, and the objects that block and unblock them.
type crowd struct{ *rand.Rand }

func (c crowd) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

func (c crowd) sometimes(percent int, text string) string {
	if c.IntN(100) < percent {
		return text
	}
	return ""
}

func (c crowd) metadata(name string) string {
	return fmt.Sprintf("metadata: {name: %s, namespace: %s}", name, c.pick("east", "west"))
}

func (c crowd) node(name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {host: %[1]s, disk: %s}}, spec: {%s},
  status: {allocatable: {cpu: "%d", pods: "20"}, nodeInfo: {kubeletVersion: v1.34.1}}}`,
		name, c.pick("fast", "slow"), c.sometimes(15, "taints: [{key: apart, effect: NoSchedule}]"), 2+c.IntN(3))
}

func (c crowd) podSpec() string {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	term := fmt.Sprintf(required+": [{topologyKey: host, labelSelector: {matchLabels: {tier: %s}}, %s}]",
		c.pick("front", "back"), c.sometimes(40, "namespaceSelector: {matchLabels: {open: 'yes'}}"))
	const containers = "containers: [{name: main, image: 'main:%d', resources: {requests: {cpu: %s}}}], "
	return fmt.Sprintf(containers, c.IntN(2), c.pick("100m", "1", "2")) +
		c.sometimes(20, "serviceAccountName: robot, ") + c.sometimes(20, "priorityClassName: high, ") +
		c.sometimes(10, "nodeSelector: {disk: fast}, ") + c.sometimes(10, "hostPID: true, ") +
		c.sometimes(15, "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], ") +
		c.sometimes(25, "affinity: {"+c.pick("podAffinity", "podAntiAffinity")+": {"+term+"}}, ") +
		c.sometimes(15, "topologySpreadConstraints: [{maxSkew: 1, topologyKey: host, whenUnsatisfiable: DoNotSchedule, "+
			"labelSelector: {matchLabels: {tier: front}}}], ")
}

func (c crowd) workload() string {
	kind, number := c.pick("Deployment", "Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"), c.IntN(4)
	name, tier := fmt.Sprint(strings.ToLower(kind), number), []string{"front", "back"}[number%2]
	template := fmt.Sprintf("template: {metadata: {labels: {app: %s, tier: %s}}, spec: {%s", name, tier, c.podSpec())
	selector, replicas := "selector: {matchLabels: {app: "+name+"}}, ", fmt.Sprintf("replicas: %d, ", 1+c.IntN(3))
	switch kind {
	case "Pod":
		return fmt.Sprintf("{apiVersion: v1, kind: Pod, %s, spec: {%s}}", c.metadata(name), c.podSpec())
	case "Job":
		return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, %s, spec: {%srestartPolicy: Never}}}}", c.metadata(name), template)
	case "DaemonSet":
		replicas = ""
	case "StatefulSet":
		replicas += c.sometimes(50, "volumeClaimTemplates: [{metadata: {name: own}, spec: {"+claimSpec+"}}], ")
	}
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, %s, spec: {%s%s%s}}}}", kind, c.metadata(name), replicas, selector, template)
}

const claimSpec = "storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"

func (c crowd) other() string {
	const admission = "{apiVersion: admissionregistration.k8s.io/v1, "
	const onPods = `[{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]`
	return c.pick(
		c.node(c.pick("a", "d")),
		"{apiVersion: v1, kind: ServiceAccount, "+c.metadata("robot")+"}",
		"{apiVersion: v1, kind: ServiceAccount, "+c.metadata("robot")+"}",
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}",
		"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}, provisioner: disks.example}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, "+c.metadata("data")+", spec: {"+claimSpec+"}}",
		"{apiVersion: v1, kind: ResourceQuota, "+c.metadata("quota")+", spec: {hard: {pods: '"+c.pick("2", "4", "9")+"'}}}",
		"{apiVersion: v1, kind: LimitRange, "+c.metadata("range")+
			", spec: {limits: [{type: Container, max: {cpu: "+c.pick("1", "3")+"}}]}}",
		fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {open: '%s', pod-security.kubernetes.io/enforce: %s}}}",
			c.pick("east", "west"), c.pick("yes", "no"), c.pick("baseline", "privileged")),
		// The policy's parameter and the webhook's backend are in another namespace than the pods.
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: gate, namespace: default}, data: {open: '"+c.pick("yes", "no")+"'}}",
		admission+"kind: ValidatingAdmissionPolicy, metadata: {name: gate}, spec: {paramKind: {apiVersion: v1, kind: ConfigMap}, "+
			"matchConstraints: {resourceRules: "+onPods+`}, validations: [{expression: "params.data.open == 'yes'"}]}}`+"\n---\n"+
			admission+"kind: ValidatingAdmissionPolicyBinding, metadata: {name: gate}, spec: {policyName: gate, "+
			"validationActions: [Deny], paramRef: {name: gate, namespace: default, parameterNotFoundAction: Deny}}}",
		"{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: default}, spec: {ports: [{port: 443}]}}",
	)
}

const hookWithoutBackend = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook},
  webhooks: [{name: hook.example.com, sideEffects: None, admissionReviewVersions: [v1],
    clientConfig: {service: {namespace: default, name: hook}},
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}`

func (c crowd) cluster() string {
	return strings.Join([]string{
		c.node("a"), c.node("b"), c.node("c"), c.other(), c.other(), c.sometimes(10, hookWithoutBackend),
		"{apiVersion: v1, kind: Namespace, metadata: {name: east}}", "{apiVersion: v1, kind: Namespace, metadata: {name: west}}",
	}, "\n---\n")
}

func (c crowd) steps(t *testing.T) (steps []install.Step) {
	var sent []*manifest.Object
	for i := range 24 {
		objects, err := manifest.Reader{}.Parse(fmt.Sprintf("step-%d.yaml", i), []byte("---\n"+c.pick(c.workload(), c.other())))
		if err != nil {
			t.Fatal(err)
		}
		step := install.Step{Objects: objects, Application: fmt.Sprint("app-", i), Wait: c.IntN(10) == 0}
		if sent = append(sent, objects...); c.IntN(5) == 0 {
			if gone := sent[c.IntN(len(sent))]; gone.GVK.Kind != "Namespace" && gone.GVK.Kind != "Node" {
				step.Delete = []*manifest.Object{gone}
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func installCrowd(t *testing.T, seed int, keepAwake bool) *finding.Cluster {
	generated := crowd{rand.New(rand.NewPCG(uint64(seed), 0))}
	c, err := cluster.Load("-", strings.NewReader("---\n"+generated.cluster()))
	if err != nil {
		t.Fatal(err)
	}
	c.FillIn()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	options := simulate.Options{Surroundings: &surroundings.Surroundings{}, Profiles: profile.BuiltIn()}
	s, err := simulate.New(ctx, c, render.NewPlan(generated.steps(t)...), options)
	if err != nil {
		t.Fatal(err)
	}
	if keepAwake {
		s.KeepAwake()
	}
	if err := s.Install(); err != nil {
		t.Fatal(err)
	}
	if _, err := s.CheckWorkloads(); err != nil {
		t.Fatal(err)
	}
	return s.Result()
}

func TestWorkloadsThatSleepEndAsThoseThatAreAdmittedAfterEveryStep(t *testing.T) {
	var verdicts []finding.Verdict
	for seed := range *sleepSeeds {
		want, got := installCrowd(t, seed, true), installCrowd(t, seed, false)
		if difference := cmp.Diff(want, got); difference != "" {
			t.Errorf("seed %d:\n%s", seed, difference)
		}
		for _, w := range got.Workloads {
			verdicts = append(verdicts, w.Verdict)
		}
	}
	for _, verdict := range []finding.Verdict{finding.Runs, finding.Partial, finding.Blocked} {
		if !slices.Contains(verdicts, verdict) {
			t.Errorf("no workload is %s", verdict)
		}
	}
}
