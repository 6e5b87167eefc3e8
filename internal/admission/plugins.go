package admission

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/alwayspullimages"
	"k8s.io/kubernetes/plugin/pkg/admission/antiaffinity"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/extendedresourcetoleration"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/network/denyserviceexternalips"
	"k8s.io/kubernetes/plugin/pkg/admission/podnodeselector"
	"k8s.io/kubernetes/plugin/pkg/admission/podtolerationrestriction"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/persistentvolume/resize"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageobjectinuseprotection"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
)

// plugin is one of the API server's admission plugins, and the finding that its refusal becomes.
type plugin struct {
	name     string
	register func(*admission.Plugins)
	code     finding.Code
	field    string
	// offByDefault marks one that runs only where the configuration says so.
	offByDefault bool
	admission.Interface
}

// defaultPlugins are in the API server's order, which a test checks. Pod Security only validates: see podsecurity.go.
var defaultPlugins = []plugin{
	{
		name: antiaffinity.PluginName, register: antiaffinity.Register, code: finding.AdmissionRefused, field: "spec.affinity",
		offByDefault: true,
	},
	{name: limitranger.PluginName, register: limitranger.Register, code: finding.LimitRangeViolated, field: "spec.containers"},
	{name: serviceaccount.PluginName, register: serviceaccount.Register, code: finding.AdmissionRefused},
	{name: alwayspullimages.PluginName, register: alwayspullimages.Register, code: finding.AdmissionRefused, offByDefault: true},
	{
		name: podnodeselector.PluginName, register: podnodeselector.Register, code: finding.AdmissionRefused, field: "spec.nodeSelector",
		offByDefault: true,
	},
	{name: priority.PluginName, register: priority.Register, code: finding.AdmissionRefused},
	{name: defaulttolerationseconds.PluginName, register: defaulttolerationseconds.Register, code: finding.AdmissionRefused},
	{
		name: podtolerationrestriction.PluginName, register: podtolerationrestriction.Register, code: finding.AdmissionRefused,
		field: "spec.tolerations", offByDefault: true,
	},
	{
		name: extendedresourcetoleration.PluginName, register: extendedresourcetoleration.Register, code: finding.AdmissionRefused,
		offByDefault: true,
	},
	{name: setdefault.PluginName, register: setdefault.Register, code: finding.AdmissionRefused},
	{name: storageobjectinuseprotection.PluginName, register: storageobjectinuseprotection.Register, code: finding.AdmissionRefused},
	{name: resize.PluginName, register: resize.Register, code: finding.AdmissionRefused, field: "spec.resources.requests.storage"},
	{name: runtimeclass.PluginName, register: runtimeclass.Register, code: finding.AdmissionRefused, field: "spec.runtimeClassName"},
	{name: defaultingressclass.PluginName, register: defaultingressclass.Register, code: finding.AdmissionRefused},
	{
		name: denyserviceexternalips.PluginName, register: denyserviceexternalips.Register, code: finding.AdmissionRefused,
		field: "spec.externalIPs", offByDefault: true,
	},
}

func newPlugins(c *cluster.Cluster, settings surroundings.Settings) ([]plugin, error) {
	registry := admission.NewPlugins()
	initialize := initializer.New(cluster.EmptyClient(), nil, c.Informers(), nil, utilfeature.DefaultFeatureGate, nil, nil, nil)
	var plugins []plugin
	for _, p := range defaultPlugins {
		if !p.isOn(settings) {
			continue
		}
		p.register(registry)
		var err error
		if p.Interface, err = registry.InitPlugin(p.name, nil, initialize); err != nil {
			return nil, err
		}
		plugins = append(plugins, p)
	}
	return plugins, nil
}

func (r *review) mutateByPlugins() {
	for _, p := range r.plugins {
		if mutator, ok := p.Interface.(admission.MutationInterface); ok {
			r.runPlugin(p, func() error { return mutator.Admit(r.ctx, r.attributes, r.objects) })
		}
	}
	if pod, ok := r.object.(*core.Pod); ok && r.old == nil {
		nameTokenVolume(pod)
	}
}

func (r *review) validateByPlugins() {
	for _, p := range r.plugins {
		if validator, ok := p.Interface.(admission.ValidationInterface); ok {
			r.runPlugin(p, func() error { return validator.Validate(r.ctx, r.attributes, r.objects) })
		}
	}
	r.checkPodSecurity()
}

func (r *review) runPlugin(p plugin, run func() error) {
	if !p.Handles(r.attributes.GetOperation()) {
		return
	}
	if pod, ok := r.object.(*core.Pod); ok && r.old == nil && r.lacksReference(p.name, pod) {
		if p.name != serviceaccount.PluginName {
			return
		}
		// Another account stands in, so that the later checks see the token volume.
		defer func(name string) { pod.Spec.ServiceAccountName = name }(pod.Spec.ServiceAccountName)
		pod.Spec.ServiceAccountName = serviceaccount.DefaultServiceAccountName
	}
	for _, cause := range causes(run()) {
		r.refuse(p.code, p.field, "%s: %s", r.pluginSubject(p), cause)
	}
}

// lacksReference reports the object that a plugin would fail to find. Only the cluster knows whether that is certain.
func (r *review) lacksReference(plugin string, pod *core.Pod) bool {
	lacks := func(code finding.Code, kind schema.GroupKind, namespace, name, field string) bool {
		if r.cluster.Get(kind, namespace, name) != nil {
			return false
		}
		r.missing(code, kind, namespace, name, field)
		return true
	}
	switch spec := pod.Spec; {
	case plugin == serviceaccount.PluginName && spec.ServiceAccountName != "":
		return lacks(finding.ServiceAccountMissing, accountKind, pod.Namespace, spec.ServiceAccountName, "spec.serviceAccountName")
	case plugin == priority.PluginName && spec.PriorityClassName != "":
		kind := cluster.KindFor[schedulingv1.PriorityClass]()
		return lacks(finding.PriorityClassMissing, kind, "", spec.PriorityClassName, "spec.priorityClassName")
	case plugin == runtimeclass.PluginName && spec.RuntimeClassName != nil:
		kind := cluster.KindFor[nodev1.RuntimeClass]()
		return lacks(finding.RuntimeClassMissing, kind, "", *spec.RuntimeClassName, "spec.runtimeClassName")
	}
	return false
}

// pluginSubject names what refuses. LimitRanger's own messages do not say which LimitRange it was.
func (r *review) pluginSubject(p plugin) string {
	if p.name != limitranger.PluginName {
		return "the " + p.name + " plugin refuses it"
	}
	var names []string
	for _, limits := range cluster.List[corev1.LimitRange](r.cluster, r.object.GetNamespace()) {
		names = append(names, limits.Name)
	}
	return "LimitRange " + strings.Join(names, " or ")
}

// causes returns what a plugin's error says, without its opening `pods "NAME" is forbidden`.
func causes(err error) []string {
	if err == nil {
		return nil
	}
	message := err.Error()
	if _, cause, found := strings.Cut(message, " is forbidden: "); found && apierrors.IsForbidden(err) {
		message = cause
	}
	list, isList := strings.CutPrefix(message, "[")
	if !isList {
		return []string{message}
	}
	// LimitRanger joins its complaints in the order of a map.
	all := strings.Split(nextComplaint.ReplaceAllString(strings.TrimSuffix(list, "]"), "\n$1"), "\n")
	slices.Sort(all)
	return all
}

var nextComplaint = regexp.MustCompile(`, (minimum |maximum |\S+ max limit to request )`)

// nameTokenVolume replaces the random part of the token volume's name, which policies quote.
func nameTokenVolume(pod *core.Pod) {
	const prefix = serviceaccount.ServiceAccountVolumeName + "-"
	for i, volume := range pod.Spec.Volumes {
		if !strings.HasPrefix(volume.Name, prefix) {
			continue
		}
		pod.Spec.Volumes[i].Name = prefix + RandomSuffix
		for _, containers := range [][]core.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
			for _, container := range containers {
				for j, mount := range container.VolumeMounts {
					if mount.Name == volume.Name {
						container.VolumeMounts[j].Name = prefix + RandomSuffix
					}
				}
			}
		}
		return
	}
}
