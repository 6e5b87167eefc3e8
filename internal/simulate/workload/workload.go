package workload

import (
	"context"
	"fmt"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	kubecontroller "k8s.io/kubernetes/pkg/controller"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

var podKind = cluster.KindFor[corev1.Pod]()

// controller is what differs between the kinds of workload.
type controller interface {
	// wanted is how many pods of the new template there should be.
	wanted() int
	// children returns the pod that the controller would send, and the object between it and the workload, if any.
	children() children
	// isCurrent reports whether a pod that exists is of the new template.
	isCurrent(pod *corev1.Pod) bool
	// sync creates and deletes pods as far as the workload's strategy allows now.
	sync() error
}

// children are what a controller creates, and as whom.
type children struct {
	pod        *corev1.Pod
	podCreator string
	// owner is a Deployment's ReplicaSet or a CronJob's Job.
	owner        kube.Object
	ownerCreator string
}

// Applied is an object as an installer or an operator has sent it, with what the API server answered.
type Applied struct {
	rules.Origin
	admission.Response
	// Old is the object that it updates, as the cluster held it.
	Old kube.Object
	// Revealed is the old pod template if its credentials, which a snapshot hides, are the input's. It may be nil.
	Revealed *corev1.PodTemplateSpec
	// AwaitedAs names the step that ends only once its pods have finished, or is "".
	AwaitedAs string
	// Prediction is set if an operator makes it.
	Prediction *profile.Prediction
	// StandIn is set if it stands in for the pods of a custom resource. It then admits what the controller creates.
	StandIn func(admission.Request) (admission.Response, error)
}

// Workload is an object that makes pods, with the pods that it has.
type Workload struct {
	Applied

	ctx       context.Context
	cluster   *cluster.Cluster
	settings  *surroundings.Settings
	server    *admission.Server
	scheduler *schedule.Scheduler
	sites     profile.Sites
	nodeCount int
	// charges and evictedFrom are the Manager's.
	charges     *schedule.Charges
	evictedFrom map[cluster.ID]string

	controller controller
	// templatePath is where the pod template is in the object.
	templatePath string
	// platformRules says why the platform keeps its pods off a node, and platformGaps which of its rules were not decided.
	platformRules func(node string) []finding.Finding
	platformGaps  []finding.Gap

	// number is its place among those that the manager has had.
	number          int
	asleep, retired bool

	// admitted is admission's answer for its pods, which are alike. It holds until the workload wakes.
	admitted *admission.Response
	// reads are what admission has looked at for it since then.
	reads []cluster.Query
	// ownerResponse is admission's answer for the children's owner.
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
	// ignoresRefusals makes it go on as if nothing were refused, to find the blockers that come later.
	ignoresRefusals bool
	// claims is what was said of the claims that were created for its pods.
	claims admission.Response
	// awaitedNode is a lost node with an old pod that has to end before a new one is made.
	awaitedNode string
	// stuckRollout says why its controller does not go on with the rollout.
	stuckRollout []finding.Finding
	// schedulingGaps, evictions and growth are what scheduling its pods has brought to light.
	schedulingGaps []finding.Gap
	evictions      []schedule.Refusal
	growth         schedule.Growth
}

// New returns nil for an object that makes no pods.
func (m *Manager) New(a Applied) *Workload {
	w := &Workload{
		Applied: a, templatePath: kube.TemplatePath(a.ID.Kind),
		ctx: m.ctx, cluster: m.cluster, server: m.server, scheduler: m.scheduler, sites: m.Sites,
		settings: &m.surroundings.Settings, nodeCount: m.nodeCount, charges: &m.charges, evictedFrom: m.evictedFrom,
	}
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
		w.controller = &daemonSet{Workload: w, set: object}
	case *appsv1.StatefulSet:
		w.controller = &statefulSet{w, object}
	case *batchv1.Job:
		w.controller = &job{Workload: w, job: object}
	case *batchv1.CronJob:
		w.controller = newCronJob(w, object)
	case *corev1.Pod:
		w.controller = &barePod{w, object}
	case nil:
		if a.Refused() && rules.MakesPods(a.ID) {
			w.controller = undecoded{w}
		}
	}
	if w.controller == nil {
		return nil
	}
	return w
}

// gap returns a blocking gap about the workload, whose name follows what.
func (w *Workload) gap(code finding.Code, what, why string) finding.Gap {
	return finding.Gap{Code: code, Subject: w.Name(), What: what + " " + w.Name().String(), Why: why, Blocking: true}
}

func (w *Workload) failed(err error) error {
	return fmt.Errorf("%s: %s: %w", w.Written.Source, w.Name(), err)
}

// Finishes reports whether its pods end by themselves.
func (w *Workload) Finishes() bool {
	if pod, isPod := w.Object.(*corev1.Pod); isPod && w.Prediction != nil && w.Prediction.Numbered {
		return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	}
	return rules.Finishes(w.ID)
}

// prepare has admission judge the pods, and finds those that exist.
func (w *Workload) prepare() error {
	if w.admitted != nil || w.Object == nil {
		return nil
	}
	if !w.adopted {
		w.adopt()
	}
	made := w.controller.children()
	if made.podCreator == "" {
		w.admitted = &admission.Response{Object: made.pod}
		return nil
	}
	if made.owner != nil && !w.ownerStored {
		var err error
		if w.ownerResponse, err = w.admit(made.owner, made.ownerCreator); err != nil {
			return err
		}
	}
	response, err := w.admit(made.pod, made.podCreator)
	w.admitted = &response
	return err
}

// admit sends an object as one of the controller manager's controllers.
func (w *Workload) admit(object kube.Object, creator string) (admission.Response, error) {
	api := kube.BuiltInVersions(kube.KindOf(object))[0].API
	object.GetObjectKind().SetGroupVersionKind(api.GroupVersionKind)
	object.SetNamespace(w.ID.Namespace)
	kube.Scheme.Default(object)
	user := access.ServiceAccount(metav1.NamespaceSystem, creator)
	w.cluster.OnRead = func(read cluster.Query) { w.reads = append(w.reads, read) }
	defer func() { w.cluster.OnRead = nil }()
	if creator == byOperator {
		user = access.ServiceAccount(w.Prediction.Instance.User())
	}
	request := admission.Request{API: api, Object: object, User: user}
	if w.StandIn != nil {
		return w.StandIn(request)
	}
	return w.server.Admit(w.ctx, request)
}

// pod returns the pod that admission has made of the template.
func (w *Workload) pod() *corev1.Pod { return w.admitted.Object.(*corev1.Pod) }

func (w *Workload) priority() int32 {
	if w.admitted == nil {
		return math.MinInt32
	}
	return corev1helpers.PodPriority(w.pod())
}

// schedulingRank ranks how much choice of nodes its pods have, and how long they can wait.
func (w *Workload) schedulingRank() int {
	_, isDaemon := w.controller.(*daemonSet)
	switch {
	case w.admitted == nil:
		return 0
	case w.pod().Spec.NodeName != "":
		return 1
	case isDaemon:
		return 2
	case w.ID.Group != batchv1.GroupName:
		return 3
	default:
		return 4
	}
}

func (w *Workload) sync() error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if w.admitted == nil || w.Refused() && !w.ignoresRefusals {
		return nil
	}
	w.forgetEvicted()
	w.creation, w.stuckRollout = admission.Response{}, nil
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

func (w *Workload) storeOwner() bool {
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
func (w *Workload) accepts(response admission.Response) bool {
	if !w.creation.Refused() && (response.Refused() || len(w.creation.Findings)+len(w.creation.Gaps) == 0) {
		w.creation = response
	}
	return !response.Refused() || w.ignoresRefusals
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
