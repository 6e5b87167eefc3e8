package connect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var hookDeadlock = finding.Define(finding.Entry{
	Code:    "hook-deadlock",
	Summary: "A pod waits for something that the installer sends only once that pod is done or healthy.",
	Explanation: `An init container waits for a migration, and the migration is a post-install or PostSync hook. Argo CD, Flux and ` +
		`"helm --wait" run such a hook only once the pods are healthy. Or a pre-install hook needs a Service that the same release ` +
		`brings later. Either way each waits for the other until the installer gives up.`,
	Advice: "Send what is waited for in the same step as the pod, or in an earlier one.",
})

func init() {
	Rules.Add(rule{Code: hookDeadlock, Stage: finding.Connect, For: workloadKinds, Check: checkDeadlock, Reads: []rules.Read{serviceRead}})
}

func checkDeadlock(v *rules.View, s *Subject) {
	w := s.Workload(v)
	if s.Sent == nil || w == nil || s.ID.Kind == "CronJob" {
		return
	}
	isHook := s.Sent.IsHook && rules.Finishes(s.ID)
	if !isHook && !s.Sequence.Step(s.Sent.Step).Waits {
		return
	}
	comesLater := func(sent *rules.Sent) bool {
		return sent != nil && sent.Application == s.Sent.Application && s.isInLaterStep(s.Sent, sent) && s.Before[sent.ID] == nil
	}
	until := "this workload is healthy"
	if isHook {
		until = "this hook has finished"
	}
	report := func(severity finding.Severity, field, format string, args ...any) {
		message := fmt.Sprintf(format, args...) + ", which the installer sends only once " + until
		v.Add(finding.Finding{Severity: severity, Field: kube.InTemplate(s.ID.Kind, field), Message: message})
	}
	for i, container := range w.Pod.Spec.InitContainers {
		if container.RestartPolicy != nil || !waitingWord.MatchString(wordsOfContainer(container)) {
			continue
		}
		for _, job := range s.siblings(v) {
			if job.ID.Kind != "Job" || !comesLater(job) || !waitsFor(container, job) {
				continue
			}
			// On an upgrade, an earlier run of the Job may have done its work.
			severity := finding.Warning
			if s.Before[s.ID] == nil && namesJob(container, job) {
				severity = finding.Error
			}
			report(severity, fmt.Sprintf("spec.initContainers[%d]", i), "init container %s waits for %s", container.Name, job.Name())
			return
		}
	}
	for _, named := range s.namedServices(w.Pod) {
		if (isHook || named.isInit) && comesLater(s.Brought[named.id]) && s.isNew(v, named.id) {
			report(finding.Warning, named.field, "container %s names %s", named.container, named.id)
			return
		}
	}
}

// isNew reports whether the install is known to make a Service that was not there.
func (s *Subject) isNew(v *rules.View, id cluster.ID) bool {
	service := v.Get(id.GroupKind, id.Namespace, id.Name)
	return service != nil && s.previous(service) == nil && !v.MayExist(id)
}

var (
	waitingWord   = regexp.MustCompile(`(?i)wait|until|check`)
	migrationWord = regexp.MustCompile(`(?i)migrat|db[ _-]upgrade|upgrade[ _-]?db|schema`)
)

func wordsOfContainer(container corev1.Container) string {
	return strings.Join(slices.Concat([]string{container.Name, repositoryOf(container.Image)}, container.Command, container.Args), " ")
}

// namesJob is true of `kubectl wait job/NAME`, and of k8s-wait-for's `job NAME`.
func namesJob(container corev1.Container, job *rules.Sent) bool {
	return job.ID.Name != "" && regexp.MustCompile(`\bjobs?(\.batch|-w[er])?[ /]+"?`+regexp.QuoteMeta(job.ID.Name)+`($|[^\w.-])`).
		MatchString(wordsOfContainer(container))
}

// waitsFor also pairs a container that waits for migrations with a Job that runs them.
func waitsFor(container corev1.Container, job *rules.Sent) bool {
	does := job.Name().Name + job.PodSpec().Get("containers.#.[name,command,args]").Raw
	return namesJob(container, job) || migrationWord.MatchString(wordsOfContainer(container)) && migrationWord.MatchString(does)
}
