package workload

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// job is a Job, or the next Job of a CronJob.
type job struct {
	*Workload
	job  *batchv1.Job
	cron *batchv1.CronJob
}

// newCronJob follows the CronJob controller's getJobFromTemplate2.
func newCronJob(w *Workload, cron *batchv1.CronJob) *job {
	// The controller appends the scheduled minute. Any of the same length will do.
	const minute = "-99999999"
	template := cron.Spec.JobTemplate.DeepCopy()
	next := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Name: cron.Name + minute, Namespace: cron.Namespace, Labels: template.Labels, Annotations: template.Annotations,
			OwnerReferences: []metav1.OwnerReference{controlledBy(cron)},
		},
		Spec: template.Spec,
	}
	kube.Scheme.Default(next)
	return &job{Workload: w, job: next, cron: cron}
}

func (j *job) wanted() int {
	spec := j.job.Spec
	if ptr.Deref(spec.Suspend, false) || j.cron != nil && ptr.Deref(j.cron.Spec.Suspend, false) || jobutil.IsJobFinished(j.job) {
		return 0
	}
	if spec.Completions == nil {
		return int(*spec.Parallelism)
	}
	return int(min(*spec.Parallelism, *spec.Completions-j.job.Status.Succeeded))
}

// GeneratedJobLabels are what the API server adds to the template when it stores a Job.
func GeneratedJobLabels(job *batchv1.Job) map[string]string {
	uid := string(cmp.Or(job.UID, cluster.UIDFor(kube.KindOf(job), job.Namespace, job.Name)))
	return map[string]string{batchv1.JobNameLabel: job.Name, "job-name": job.Name, batchv1.ControllerUidLabel: uid, "controller-uid": uid}
}

func (j *job) children() children {
	template := *j.job.Spec.Template.DeepCopy()
	if j.cron != nil {
		template.Labels = kube.Merged(GeneratedJobLabels(j.job), template.Labels)
	}
	made := children{pod: podFor(template, j.job), podCreator: "job-controller"}
	made.pod.Finalizers = append(made.pod.Finalizers, batchv1.JobTrackingFinalizer)
	if mode := j.job.Spec.CompletionMode; mode != nil && *mode == batchv1.IndexedCompletion {
		giveFirstIndex(made.pod, j.job.Name)
	}
	if j.cron != nil && !ptr.Deref(j.cron.Spec.Suspend, false) {
		made.owner, made.ownerCreator = j.job.DeepCopy(), "cronjob-controller"
	}
	return made
}

// giveFirstIndex follows what the Job controller's manageJob does to the pod of an indexed Job.
func giveFirstIndex(pod *corev1.Pod, jobName string) {
	const key, variable = batchv1.JobCompletionIndexAnnotation, "JOB_COMPLETION_INDEX"
	pod.Labels[key], pod.Annotations[key], pod.Spec.Hostname = "0", "0", jobName+"-0"
	for container := range podutil.ContainerIter(&pod.Spec, podutil.InitContainers|podutil.Containers) {
		if !slices.ContainsFunc(container.Env, func(env corev1.EnvVar) bool { return env.Name == variable }) {
			index := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + key + "']"}}
			container.Env = append(container.Env, corev1.EnvVar{Name: variable, ValueFrom: index})
		}
	}
}

// isCurrent is false for a CronJob's pods, whose run is taken to end before the next.
func (j *job) isCurrent(*corev1.Pod) bool { return j.cron == nil }

func (j *job) sync() error {
	for _, pod := range slices.Clone(j.outdated) {
		j.deleteOutdated(pod)
	}
	return j.scaleTo(j.wanted())
}
