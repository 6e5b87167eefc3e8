package simulate

import (
	"fmt"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	kubecontroller "k8s.io/kubernetes/pkg/controller"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/schedule"
)

var podKind = cluster.KindFor[corev1.Pod]()

// controller is what differs between the kinds of workload.
type controller interface {
	// wanted is how many pods of the new template there should be.
	wanted() int
	// blueprint returns the pod that the controller would send, and the object between it and the workload, if any.
	blueprint() blueprint
	// isCurrent reports whether a pod that exists is of the new template.
	isCurrent(pod *corev1.Pod) bool
	// sync creates and deletes pods as far as the workload's strategy allows now.
	sync() error
}

// blueprint is what a controller creates, and as whom.
type blueprint struct {
	pod      *corev1.Pod
	podMaker string
	// owner is a Deployment's ReplicaSet or a CronJob's Job.
	owner      kube.Object
	ownerMaker string
}

// workload is an object that makes pods, with the pods that it has.
type workload struct {
	*attempt
	*simulation
	controller controller
	// templatePath is where the pod template is in the object.
	templatePath string
	// prediction is set if an operator makes it.
	prediction *profile.Prediction
	// bars says why the platform keeps its pods off a node.
	bars func(node string) []finding.Finding

	// admitted is admission's answer for its pods, which are alike. It holds until the next step.
	admitted *admission.Response
	// ownerResponse is admission's answer for the blueprint's owner.
	ownerResponse admission.Response
	ownerStored   bool
	// creation is what was said of the last pod that its controller tried to create.
	creation admission.Response
	// doubtedQuota is a refusal that something unread may lift. The pod is created all the same.
	doubtedQuota admission.Response
	// replicas are its pods of the new template, and outdated the others.
	replicas []*replica
	outdated []*corev1.Pod
	adopted  bool
	created  int
	// overlapped is set once a new pod was placed while an old one ran.
	overlapped bool
	// supposing makes it go on as if nothing were refused, to find the blockers that come later.
	supposing bool
	// claims is what was said of the claims that were created for its pods.
	claims admission.Response
	// awaitedNode is a lost node with an old pod that has to end before a new one is made.
	awaitedNode string
	// heldBack says why its controller does not go on with the rollout.
	heldBack []finding.Finding
	// schedulingGaps, evictions and growth are what scheduling its pods has brought to light.
	schedulingGaps []finding.Gap
	evictions      []schedule.Refusal
	growth         schedule.Growth
}

// newWorkload returns nil for an object that makes no pods.
func (s *simulation) newWorkload(a *attempt) *workload {
	w := &workload{attempt: a, simulation: s, templatePath: kube.TemplatePath(a.id.kind.Kind)}
	switch object := a.Object.(type) {
	case *appsv1.Deployment:
		w.controller = &deployment{w, object}
	case *appsv1.ReplicaSet:
		w.controller = &replicaSet{w, object.Spec.Template, int(*object.Spec.Replicas), "replicaset-controller"}
	case *corev1.ReplicationController:
		if object.Spec.Template != nil {
			w.controller = &replicaSet{w, *object.Spec.Template, int(*object.Spec.Replicas), "replication-controller"}
		}
	case *appsv1.DaemonSet:
		w.controller = &daemonSet{workload: w, set: object}
	case *appsv1.StatefulSet:
		w.controller = &statefulSet{w, object}
	case *batchv1.Job:
		w.controller = &job{workload: w, job: object}
	case *batchv1.CronJob:
		w.controller = newCronJob(w, object)
	case *corev1.Pod:
		w.controller = &barePod{w, object}
	case nil:
		if a.Refused() && makesPods(a.id) {
			w.controller = undecoded{w}
		}
	}
	if w.controller == nil {
		return nil
	}
	return w
}

func (w *workload) refused() bool { return w.Refused() }

func (w *workload) failed(err error) error {
	return fmt.Errorf("%s: %s: %w", w.written.Source, w.object(), err)
}

// finishes reports whether its pods end by themselves.
func (w *workload) finishes() bool {
	return w.id.kind.Group == batchv1.GroupName || w.id.kind == podKind
}

// prepare has admission judge the pods, and finds those that exist.
func (w *workload) prepare() error {
	if w.admitted != nil || w.Object == nil {
		return nil
	}
	if !w.adopted {
		w.adopt()
	}
	plan := w.controller.blueprint()
	if plan.podMaker == "" {
		w.admitted = &admission.Response{Object: plan.pod}
		return nil
	}
	if plan.owner != nil && !w.ownerStored {
		var err error
		if w.ownerResponse, err = w.admit(plan.owner, plan.ownerMaker); err != nil {
			return err
		}
	}
	response, err := w.admit(plan.pod, plan.podMaker)
	w.admitted = &response
	return err
}

// admit sends an object as one of the controller manager's controllers.
func (w *workload) admit(object kube.Object, maker string) (admission.Response, error) {
	api := kube.BuiltInVersions(kube.KindOf(object))[0].API
	object.GetObjectKind().SetGroupVersionKind(api.GroupVersionKind)
	object.SetNamespace(w.id.namespace)
	kube.Scheme.Default(object)
	return w.server.Admit(w.ctx, admission.Request{API: api, Object: object, User: admission.Controller(maker)})
}

// pod returns the pod that admission has made of the template.
func (w *workload) pod() *corev1.Pod { return w.admitted.Object.(*corev1.Pod) }

func (w *workload) priority() int32 {
	if w.admitted == nil {
		return math.MinInt32
	}
	return corev1helpers.PodPriority(w.pod())
}

// freedom ranks how much choice of nodes its pods have, and how long they can wait.
func (w *workload) freedom() int {
	_, isDaemon := w.controller.(*daemonSet)
	switch {
	case w.admitted == nil:
		return 0
	case w.pod().Spec.NodeName != "":
		return 1
	case isDaemon:
		return 2
	case w.id.kind.Group != batchv1.GroupName:
		return 3
	default:
		return 4
	}
}

func (w *workload) sync() error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if w.admitted == nil || w.refused() && !w.supposing {
		return nil
	}
	w.forgetEvicted()
	w.creation, w.heldBack = admission.Response{}, nil
	if w.ownerResponse.Object != nil && !w.ownerStored && !w.storeOwner() {
		return nil
	}
	if err := w.retryClaims(); err != nil {
		return err
	}
	if err := w.controller.sync(); err != nil {
		return err
	}
	return w.schedulePending()
}

func (w *workload) storeOwner() bool {
	owner := w.ownerResponse.Object
	if len(w.replicas) > 0 || w.cluster.Get(kube.KindOf(owner), owner.GetNamespace(), owner.GetName()) != nil {
		w.ownerStored, w.ownerResponse = true, admission.Response{}
		return true
	}
	response := w.server.CheckQuota(owner, nil)
	response.Merge(w.ownerResponse)
	if !w.accepts(response) {
		return false
	}
	w.cluster.Put(owner)
	w.ownerStored = true
	return true
}

// accepts notes what was said of something that the controller creates, and reports whether it gets created.
func (w *workload) accepts(response admission.Response) bool {
	if !w.creation.Refused() && (response.Refused() || len(w.creation.Findings)+len(w.creation.Gaps) == 0) {
		w.creation = response
	}
	return !response.Refused() || w.supposing
}

// asWarnings turns each error into a warning that starts with the prefix.
func asWarnings(findings []finding.Finding, prefix string) []finding.Finding {
	var warnings []finding.Finding
	for _, found := range findings {
		if found.Severity == finding.Error {
			found.Severity, found.Message = finding.Warning, prefix+found.Message
		}
		warnings = append(warnings, found)
	}
	return warnings
}

func makesPods(id identity) bool {
	switch id.kind.Kind {
	case "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet":
		return id.kind.Group == appsv1.GroupName || id.kind.Group == "extensions"
	case "Job", "CronJob":
		return id.kind.Group == batchv1.GroupName
	default:
		return id.kind == podKind
	}
}

// podFor returns the pod that a controller makes of a template.
func podFor(template corev1.PodTemplateSpec, owner kube.Object) *corev1.Pod {
	if owner.GetUID() == "" {
		owner.SetUID(cluster.UIDFor(kube.KindOf(owner), owner.GetNamespace(), owner.GetName()))
	}
	// It fails only on an owner without metadata.
	pod, _ := kubecontroller.GetPodFromTemplate(&template, owner, new(controlledBy(owner)))
	return pod
}
