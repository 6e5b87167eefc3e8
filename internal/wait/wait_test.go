package wait

import (
	"errors"
	"os/exec"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

var (
	web     = finding.Object{Kind: "Deployment", Namespace: "shop", Name: "web"}
	webMeta = metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1", Generation: 1}

	cannotStart = finding.Finding{Code: finding.ConfigMissing, Severity: finding.Error, Object: web, Message: "it cannot start"}
	mayGetRoom  = finding.Finding{
		Code: finding.InsufficientResources, Severity: finding.Warning, Object: web,
		Observation: finding.Observation{MayClear: "a pod may end"},
	}
	onlyWarning = finding.Finding{Code: finding.KyvernoWarns, Severity: finding.Warning, Object: web}
)

// deployment wants two replicas, and has rolled them out before the change.
func deployment(change func(*appsv1.Deployment)) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: webMeta, Spec: appsv1.DeploymentSpec{Replicas: new(int32(2))}}
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 2, UpdatedReplicas: 2, AvailableReplicas: 2}
	if change != nil {
		change(d)
	}
	return d
}

// unready is an observation of web, which has no pod that is ready.
func unready(findings ...finding.Finding) *observation {
	summary := finding.Workload{Object: web, Verdict: finding.Runs, Wanted: 2, Ready: new(0)}
	return &observation{
		begun:      time.Unix(1000, 0),
		result:     &finding.Cluster{Findings: findings, Workloads: []finding.Workload{summary}},
		selection:  &diagnose.Selection{Workloads: []diagnose.Workload{{Object: deployment(nil)}}},
		unfinished: []finding.Object{web},
	}
}

func endedCommand(err error) *command {
	ended := make(chan struct{})
	close(ended)
	return &command{Cmd: &exec.Cmd{Args: []string{"helm"}}, ended: ended, err: err}
}

func TestWhenTheWaitStops(t *testing.T) {
	failures := []finding.Finding{cannotStart}
	for name, test := range map[string]struct {
		status status
		want   stopReason
	}{
		"nothing is known yet":                  {status{}, keepWaiting},
		"all is ready":                          {status{done: true}, allDone},
		"all is ready at the deadline":          {status{done: true, late: true}, allDone},
		"the command may make more":             {status{done: true, commandRuns: true}, keepWaiting},
		"the command runs past the deadline":    {status{done: true, commandRuns: true, late: true}, timedOut},
		"a workload fails under the command":    {status{newFailures: failures, commandRuns: true}, workloadFailed},
		"a workload fails at the deadline":      {status{newFailures: failures, late: true}, workloadFailed},
		"the command may mend an old failure":   {status{failedEarlier: true, commandRuns: true}, keepWaiting},
		"the command has not mended it":         {status{failedEarlier: true}, workloadFailed},
		"the command fails with all ready":      {status{commandFailed: true, done: true}, commandFailed},
		"the command fails, as does a workload": {status{commandFailed: true, newFailures: failures}, commandFailed},
		"its last changes may not be seen yet":  {status{commandFailed: true, commandRuns: true}, keepWaiting},
	} {
		if got := test.status.stopReason(); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestWhichFailuresEndTheWait(t *testing.T) {
	mayClear, second := cannotStart, cannotStart
	mayClear.MayClear, second.Code = "it may be made", finding.ClaimMissing
	for name, test := range map[string]struct {
		findings                                []finding.Finding
		held                                    time.Duration
		final, announced, existing, commandRuns bool
		want                                    int
	}{
		"within the grace period":          {findings: []finding.Finding{cannotStart}, held: gracePeriod - 1},
		"after it":                         {findings: []finding.Finding{cannotStart}, held: gracePeriod, want: 1},
		"a workload that has failed":       {findings: []finding.Finding{cannotStart}, final: true, want: 1},
		"one cause for a workload":         {findings: []finding.Finding{cannotStart, second}, held: time.Hour, want: 1},
		"a warning":                        {findings: []finding.Finding{onlyWarning}, held: time.Hour},
		"what may clear":                   {findings: []finding.Finding{mayClear}, held: time.Hour},
		"announced already":                {findings: []finding.Finding{cannotStart}, held: time.Hour, announced: true},
		"made by the command":              {findings: []finding.Finding{cannotStart}, held: time.Hour, commandRuns: true, want: 1},
		"older than the running command":   {findings: []finding.Finding{cannotStart}, held: time.Hour, existing: true, commandRuns: true},
		"older than the command that ends": {findings: []finding.Finding{cannotStart}, held: time.Hour, existing: true, want: 1},
	} {
		w, seen := newWaiter(Options{}), unready(test.findings...)
		w.failed[web] = test.announced
		if test.existing {
			w.existing[web] = deployment(nil)
		}
		if test.final {
			seen.result.Workloads[0].State = finding.Failed
		}
		w.newFailures(seen, test.commandRuns)
		seen.begun = seen.begun.Add(test.held)
		if got := w.newFailures(seen, test.commandRuns); len(got) != test.want {
			t.Errorf("%s: got %v, want %d", name, got, test.want)
		}
	}
}

func TestAFailureThatClearsGetsItsGracePeriodAgain(t *testing.T) {
	w := newWaiter(Options{})
	for i, seen := range []*observation{unready(cannotStart), unready(), unready(cannotStart)} {
		seen.begun = seen.begun.Add(time.Duration(i) * time.Hour)
		if got := w.newFailures(seen, false); len(got) > 0 {
			t.Errorf("observation %d: got %v", i, got)
		}
	}
}

func TestWhatIsNewSinceTheCommandBegan(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*appsv1.Deployment)
		want   bool
	}{
		"unchanged":      {nil, false},
		"scaled":         {func(d *appsv1.Deployment) { d.Generation, d.Spec.Replicas = 2, new(int32(5)) }, false},
		"a new template": {func(d *appsv1.Deployment) { d.Generation, d.Spec.Template.Spec.Hostname = 2, "other" }, true},
		"made again":     {func(d *appsv1.Deployment) { d.UID = "2" }, true},
		"another":        {func(d *appsv1.Deployment) { d.Name = "api" }, true},
	} {
		w := newWaiter(Options{})
		w.existing[web] = deployment(nil)
		if got := w.isNew(diagnose.Workload{Object: deployment(test.change)}); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWhatIsWaitedFor(t *testing.T) {
	cronJob := &batchv1.CronJob{ObjectMeta: webMeta}
	for name, test := range map[string]struct {
		workload      diagnose.Workload
		command, want bool
	}{
		"a workload of the namespace": {diagnose.Workload{Object: deployment(nil)}, false, true},
		"one older than the command":  {diagnose.Workload{Object: deployment(nil)}, true, false},
		"such a one by its name":      {diagnose.Workload{Object: deployment(nil), Named: true}, true, true},
		"one that the command made":   {diagnose.Workload{Object: &batchv1.Job{ObjectMeta: webMeta}}, true, true},
		"a CronJob of the namespace":  {diagnose.Workload{Object: cronJob}, false, false},
		"a CronJob by its name":       {diagnose.Workload{Object: cronJob, Named: true}, false, true},
	} {
		w := newWaiter(Options{})
		w.existing[web] = deployment(nil)
		if test.command {
			w.command = endedCommand(nil)
		}
		selection := &diagnose.Selection{Workloads: []diagnose.Workload{test.workload}}
		w.narrow(selection)
		if got := len(selection.Workloads) == 1; got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWhenAWorkloadIsDone(t *testing.T) {
	pod := func(policy corev1.RestartPolicy, hook string) kube.Object {
		meta := metav1.ObjectMeta{Annotations: map[string]string{"helm.sh/hook": hook}}
		return &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{RestartPolicy: policy}}
	}
	daemonSet := func(strategy appsv1.DaemonSetUpdateStrategyType) kube.Object {
		set := &appsv1.DaemonSet{Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, UpdatedNumberScheduled: 1, NumberAvailable: 2}}
		set.Spec.UpdateStrategy.Type = strategy
		return set
	}
	statefulSet := func(partition int32) kube.Object {
		set := &appsv1.StatefulSet{Status: appsv1.StatefulSetStatus{ReadyReplicas: 3, UpdatedReplicas: 1, UpdateRevision: "new"}}
		set.Spec.Replicas = new(int32(3))
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}
		return set
	}
	for name, test := range map[string]struct {
		object         kube.Object
		state          finding.State
		findings       []finding.Finding
		complete, want bool
	}{
		"rolled out":                     {object: deployment(nil), want: true},
		"with a warning":                 {object: deployment(nil), findings: []finding.Finding{onlyWarning}, want: true},
		"with an error":                  {object: deployment(nil), findings: []finding.Finding{onlyWarning, cannotStart}},
		"a change that is not observed":  {object: deployment(func(d *appsv1.Deployment) { d.Generation = 2 })},
		"an old pod is left":             {object: deployment(func(d *appsv1.Deployment) { d.Status.Replicas = 3 })},
		"a pod is not available":         {object: deployment(func(d *appsv1.Deployment) { d.Status.AvailableReplicas = 1 })},
		"a DaemonSet that rolls":         {object: daemonSet(appsv1.RollingUpdateDaemonSetStrategyType)},
		"one that waits for deletes":     {object: daemonSet(appsv1.OnDeleteDaemonSetStrategyType), want: true},
		"a StatefulSet at its partition": {object: statefulSet(2), want: true},
		"one that is short of it":        {object: statefulSet(1)},
		"a Job that runs":                {object: &batchv1.Job{}, state: finding.Ready},
		"one that is complete":           {object: &batchv1.Job{}, state: finding.Complete, want: true},
		"a CronJob between runs":         {object: &batchv1.CronJob{}, state: finding.Idle, want: true},
		"a pod that is ready":            {object: pod(corev1.RestartPolicyNever, ""), state: finding.Ready, want: true},
		"one that is to complete":        {object: pod(corev1.RestartPolicyNever, ""), state: finding.Ready, complete: true},
		"one that cannot complete":       {object: pod(corev1.RestartPolicyAlways, ""), state: finding.Ready, complete: true, want: true},
		"a hook that runs":               {object: pod(corev1.RestartPolicyNever, "test"), state: finding.Ready},
	} {
		w := newWaiter(Options{Complete: test.complete})
		summary := finding.Workload{Object: web, State: test.state}
		if got := w.isDone(diagnose.Workload{Object: test.object}, summary, test.findings); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWhatTheReportSays(t *testing.T) {
	policyGap := finding.Gap{Code: finding.NotRead, What: "a policy", Blocking: true}
	for name, test := range map[string]struct {
		reason  stopReason
		change  func(*observation)
		errors  []finding.Code
		verdict finding.Verdict
	}{
		"a time-out with no cause": {timedOut, func(*observation) {}, []finding.Code{finding.TimedOut}, finding.Blocked},
		"with some pods ready": {
			timedOut, func(o *observation) { o.result.Workloads[0].Ready = new(1) }, []finding.Code{finding.TimedOut}, finding.Partial,
		},
		"what has not cleared is the error": {
			timedOut, func(o *observation) { o.result.Findings = []finding.Finding{onlyWarning, mayGetRoom} },
			[]finding.Code{mayGetRoom.Code}, finding.Blocked,
		},
		"an error comes before that": {
			timedOut, func(o *observation) { o.result.Findings = []finding.Finding{mayGetRoom, cannotStart} },
			[]finding.Code{cannotStart.Code}, finding.Blocked,
		},
		"the command's failure": {commandFailed, func(*observation) {}, []finding.Code{finding.CommandFailed}, finding.Blocked},
		"what is ready is in no doubt": {allDone, func(o *observation) {
			o.result.Gaps, o.result.Workloads[0].Verdict = []finding.Gap{policyGap}, finding.Unknown
		}, nil, finding.Runs},
		"an outcome that no profile names is": {allDone, (*observation).addUnknownOutcomes, nil, finding.Unknown},
	} {
		w, seen := newWaiter(Options{Timeout: time.Minute}), unready()
		w.command = endedCommand(errors.New("exit status 1"))
		test.change(seen)
		result := w.conclude(seen, test.reason)
		var got []finding.Code
		for _, found := range result.Findings {
			if found.Severity == finding.Error {
				got = append(got, found.Code)
			}
		}
		if !slices.Equal(got, test.errors) || result.Verdict != test.verdict {
			t.Errorf("%s: got %v and %s, want %v and %s", name, got, result.Verdict, test.errors, test.verdict)
		}
	}
}

func TestARemovedWorkloadIsReportedUnlessAllIsDone(t *testing.T) {
	for reason, want := range map[stopReason]int{allDone: 0, workloadFailed: 0, commandFailed: 1, timedOut: 1} {
		w := newWaiter(Options{})
		w.command = endedCommand(errors.New("exit status 1"))
		w.remember(unready(cannotStart), nil, cluster.New("test"))
		last := &observation{result: &finding.Cluster{}, selection: &diagnose.Selection{}}
		if got := w.conclude(last, reason).Workloads; len(got) != want {
			t.Errorf("reason %d: got %v", reason, got)
		}
	}
}

func TestWhatCannotBeSeenIsNotWaitedFor(t *testing.T) {
	unlisted := func(kind schema.GroupKind) map[schema.GroupKind]finding.Gap {
		return map[schema.GroupKind]finding.Gap{kind: {}}
	}
	for name, test := range map[string]struct {
		selection diagnose.Selection
		refused   bool
	}{
		"an empty namespace":       {diagnose.Selection{}, false},
		"no right to list pods":    {diagnose.Selection{Unlisted: unlisted(podKind)}, true},
		"none to list CronJobs":    {diagnose.Selection{Unlisted: unlisted(cluster.KindFor[batchv1.CronJob]())}, false},
		"a workload is still seen": {diagnose.Selection{Unlisted: unlisted(podKind), Workloads: unready().selection.Workloads}, false},
	} {
		if err := refuseUnreadable(&test.selection); (err != nil) != test.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
