package profile

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

func (i *Injector) prepare() error {
	for at, pattern := range i.Webhooks {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("webhooks[%d]: %w", at, err)
		}
	}
	i.host.Name, i.host.File = i.Name, i.File
	for at, tests := range i.Touches {
		way := &Circumstances{For: Words{podKind.Kind}, When: tests}
		if err := way.prepare(&i.host); err != nil {
			return within(fmt.Sprintf("touches[%d]", at), err)
		}
		i.ways = append(i.ways, way)
	}
	return nil
}

// Mesh is an injector's profile, for one cluster.
type Mesh struct {
	*Injector
	set  *Set
	view *View
	// condition is the text of a built-in profile's withoutWebhook, or "".
	condition string
}

// Meshes returns every injector's profile. Whether the cluster has one shows in its webhooks, which the input may change.
func (s *Set) Meshes(v *View) (meshes []*Mesh) {
	for _, e := range s.entries {
		if e.kind == InjectorKind {
			meshes = append(meshes, &Mesh{e.load().(*Injector), s, v, string(section(e.text, "withoutWebhook"))})
		}
	}
	return meshes
}

// Answers reports whether a mutating webhook is this injector's.
func (m *Mesh) Answers(webhook string) bool { return matchesAny(m.Webhooks, webhook) }

// IsBehind reports whether the injector may be what a webhook calls.
func (m *Mesh) IsBehind(config registrationv1.WebhookClientConfig) bool {
	return m.Services == nil || config.Service != nil && matchesAny(m.Services, config.Service.Name)
}

// firstWebhook returns one of its webhooks, or nil.
func (m *Mesh) firstWebhook() *registrationv1.MutatingWebhook {
	for _, configuration := range cluster.List[registrationv1.MutatingWebhookConfiguration](m.view.cluster, "") {
		i := slices.IndexFunc(configuration.Webhooks, func(hook registrationv1.MutatingWebhook) bool { return m.Answers(hook.Name) })
		if i >= 0 {
			return &configuration.Webhooks[i]
		}
	}
	return nil
}

// Call is a pod that is put to an injector.
type Call struct {
	Pod       *corev1.Pod
	Namespace *corev1.Namespace
	// Webhook is nil where the snapshot has none.
	Webhook *registrationv1.WebhookClientConfig
}

func (m *Mesh) read(call Call) *reading {
	v, s := m.view, newScope(m.File)
	s.define(m.Variables)
	s.set("cluster", handle{v})
	s.set("input", handle{input{view: v}})
	s.set("handWritten", v.cluster.HandWritten)
	s.set("external", call.Webhook != nil && call.Webhook.Service == nil)
	s.lazy["object"] = func() (any, error) { return asJSON(call.Pod) }
	s.lazy["home"] = func() (any, error) { return v.content(call.Namespace), nil }
	s.lazy["containers"] = func() (any, error) { return containersOf(&call.Pod.Spec) }
	s.lazy["oldestKubelet"] = func() (any, error) { return v.oldestKubelet().String(), nil }
	s.lazy["service"] = func() (any, error) {
		if call.Webhook == nil || call.Webhook.Service == nil {
			return map[string]any{}, nil
		}
		return map[string]any{"ns": call.Webhook.Service.Namespace, "name": call.Webhook.Service.Name}, nil
	}
	if _, isOwn := m.Variables["settings"]; !isOwn {
		s.lazy["settings"] = func() (any, error) { return v.settingsBehind(call.Webhook) }
	}
	return &reading{scope: s}
}

// settingsBehind returns the variables of the Deployment that a webhook calls, or null if that is not seen.
func (v *View) settingsBehind(config *registrationv1.WebhookClientConfig) (any, error) {
	if config == nil || config.Service == nil {
		return nil, nil
	}
	service := cluster.Get[corev1.Service](v.cluster, config.Service.Namespace, config.Service.Name)
	if service == nil || len(service.Spec.Selector) == 0 {
		return nil, nil
	}
	for _, workload := range v.peek(workloadKinds["Deployment"], service.Namespace) {
		pod := kube.TemplateOf(workload)
		if labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) && len(pod.Spec.Containers) > 0 {
			return v.environment(service.Namespace, &pod.Spec, pod.Spec.Containers[0])
		}
	}
	return nil, nil
}

// touches reports whether a pod opts in, or else why that is not known.
func (m *Mesh) touches(pod *corev1.Pod) (optsIn bool, doubt string) {
	for _, way := range m.ways {
		t := &trial{Judge: m.set.Judge(m.view), operator: &m.host, about: way, object: pod}
		if holds := t.decideAll(); holds == yes {
			return true, ""
		} else if why := t.undecided(); holds == unknown && why != nil {
			doubt = "whether the pod opts in is not known: " + why.why
		}
	}
	return m.ways == nil, doubt
}

func (v *View) oldestKubelet() *version.Version {
	oldest := v.cluster.Version
	for _, node := range cluster.List[corev1.Node](v.cluster, "") {
		if kubelet, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion); err == nil && kubelet.LessThan(oldest) {
			oldest = kubelet
		}
	}
	return oldest
}

// SeesWithoutWebhook reports whether a snapshot that may just lack the injector's webhooks shows that it would get the pod.
func (m *Mesh) SeesWithoutWebhook(call Call) bool {
	if m.view.cluster.Fetches() || !m.WithoutWebhook.isSet() || m.firstWebhook() != nil {
		return false
	}
	if m.condition != "" && !m.namesMarkOf(call) {
		return false
	}
	r := m.read(call)
	// Inject meets the same failure, and reports it.
	return r.holds(m.WithoutWebhook) || r.err != nil
}

// namesMarkOf reports whether withoutWebhook names a label or an annotation of the pod or its namespace. Without a webhook, a
// built-in injector sees only a pod that has such a mark, so the others are spared its expressions.
func (m *Mesh) namesMarkOf(call Call) bool {
	marks := []map[string]string{call.Pod.Labels, call.Pod.Annotations}
	if call.Namespace != nil {
		marks = append(marks, call.Namespace.Labels, call.Namespace.Annotations)
	}
	for _, marked := range marks {
		for key := range marked {
			if strings.Contains(m.condition, "'"+key+"'") {
				return true
			}
		}
	}
	return false
}

// Injection is what an injector makes of a pod.
type Injection struct {
	// Pod is the changed pod as JSON. It is nil if the pod stays as it is, or if the change is not known.
	Pod []byte
	// Doubt says why the real injector may do otherwise.
	Doubt string
}

// Inject predicts the webhook's answer.
func (m *Mesh) Inject(call Call) Injection {
	if optsIn, doubt := m.touches(call.Pod); !optsIn {
		return Injection{Doubt: doubt}
	}
	r := m.read(call)
	if !r.holds(m.When) && r.err == nil {
		return Injection{}
	}
	if unknown := r.text(m.Unknown); unknown != "" {
		return Injection{Doubt: unknown}
	} else if !m.Changes.isSet() && r.err == nil {
		return Injection{Doubt: "the pod opts in, and willrun does not know what " + m.Title + " then adds"}
	}
	changes, doubt := r.object(m.Changes), r.text(m.Doubt)
	var pod map[string]any
	var text []byte
	if r.err == nil {
		r.err = kube.ConvertJSON(call.Pod, &pod)
	}
	if r.err == nil {
		text, r.err = json.Marshal(merge(pod, changes))
	}
	if r.err != nil {
		return Injection{Doubt: brief(r.err)}
	}
	return Injection{Pod: text, Doubt: doubt}
}

// Adds reports whether a container's name is one of the injector's.
func (m *Mesh) Adds(container string) bool {
	return m.Sidecar != nil && (container == m.Sidecar.Container || slices.Contains(m.Sidecar.Helpers, container))
}

// Guidance is what a profile says of a pod that has its sidecar.
type Guidance struct {
	// Refused is the advice for a rule that refuses an injected container.
	Refused string
	// Stopped means that the pod ends the sidecar itself.
	Stopped bool
	// Finish is the metadata with which the pod ends, and Cost what that takes from it.
	Finish map[string]any
	Cost   string
}

// Guide takes the pod as it is sent, before any injection. What cannot be worked out is left empty.
func (m *Mesh) Guide(pod *corev1.Pod, namespace *corev1.Namespace) Guidance {
	call := Call{Pod: pod, Namespace: namespace}
	if hook := m.firstWebhook(); hook != nil {
		call.Webhook = &hook.ClientConfig
	}
	scope := m.read(call).scope
	each := func() *reading { return &reading{scope: scope} }
	return Guidance{
		Refused: each().text(m.Sidecar.Refused), Stopped: m.Sidecar.Stopped.isSet() && each().holds(m.Sidecar.Stopped),
		Finish: each().object(m.Sidecar.Finish), Cost: each().text(m.Sidecar.Cost),
	}
}
