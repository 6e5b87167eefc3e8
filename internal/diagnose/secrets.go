package diagnose

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// dataReference names a Secret or a ConfigMap whose values a pod is given.
type dataReference struct {
	kind, name string
	optional   *bool
	// mounted means that the values are files, and not variables.
	mounted bool
}

// rootCertificates is the ConfigMap that every pod mounts.
const rootCertificates = "kube-root-ca.crt"

func dataReferences(pod *corev1.Pod) (all []dataReference) {
	mounted := false
	add := func(kind, name string, optional *bool) {
		all = append(all, dataReference{kind, name, optional, mounted})
	}
	for c := range podutil.ContainerIter(&pod.Spec, podutil.AllContainers) {
		for _, variable := range c.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				add("Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
			} else if from != nil && from.ConfigMapKeyRef != nil {
				add("ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
			}
		}
		for _, from := range c.EnvFrom {
			if from.SecretRef != nil {
				add("Secret", from.SecretRef.Name, from.SecretRef.Optional)
			} else if from.ConfigMapRef != nil {
				add("ConfigMap", from.ConfigMapRef.Name, from.ConfigMapRef.Optional)
			}
		}
	}
	mounted = true
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.Secret != nil:
			add("Secret", volume.Secret.SecretName, volume.Secret.Optional)
		case volume.ConfigMap != nil:
			add("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Optional)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					add("Secret", source.Secret.Name, source.Secret.Optional)
				} else if source.ConfigMap != nil && source.ConfigMap.Name != rootCertificates {
					add("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Optional)
				}
			}
		}
	}
	return all
}

// unreadValues names a source of a pod's variables, and one of its files, that could not be read.
type unreadValues struct{ variables, files string }

func (u unreadValues) either() string { return cmp.Or(u.variables, u.files) }

// learnPodSecrets shows the scrubber the values that a pod was given.
func (e *examination) learnPodSecrets(pod *corev1.Pod) (unread unreadValues) {
	e.learn(pod)
	for _, reference := range dataReferences(pod) {
		switch name := reference.kind + " " + reference.name; {
		case e.canRead(pod.Namespace, reference):
		case reference.mounted:
			unread.files = cmp.Or(unread.files, name)
		default:
			unread.variables = cmp.Or(unread.variables, name)
		}
	}
	for c := range podutil.ContainerIter(&pod.Spec, podutil.AllContainers) {
		redacted := slices.ContainsFunc(c.Env, func(variable corev1.EnvVar) bool { return redact.Is(variable.Value) })
		if redacted || slices.ContainsFunc(slices.Concat(c.Command, c.Args), redact.Is) {
			unread.variables = cmp.Or(unread.variables, "the variables and arguments of container "+c.Name)
		}
	}
	unread.files = cmp.Or(unread.files, externalSecretSource(pod))
	return unread
}

// learn shows the scrubber an installed object, whose names are public.
func (e *examination) learn(object kube.Object) {
	e.target.Surroundings.Learn(object)
	if document, err := json.Marshal(object); err == nil {
		e.target.Surroundings.Scrubber.PublicNames(document)
	}
}

// canRead fetches the object, which the cluster then shows the scrubber. One that must have existed may have been deleted since.
func (e *examination) canRead(namespace string, reference dataReference) bool {
	kind := schema.GroupKind{Kind: reference.kind}
	switch object := e.cluster.Get(kind, namespace, reference.name).(type) {
	case *corev1.Secret:
		return !slices.ContainsFunc(slices.Collect(maps.Values(object.Data)), func(value []byte) bool { return redact.Is(string(value)) })
	case *corev1.ConfigMap:
		return !slices.ContainsFunc(slices.Collect(maps.Values(object.Data)), redact.Is)
	}
	return reference.optional != nil && *reference.optional && e.cluster.Unlisted(kind, namespace) == ""
}

// externalSecretSource names a way in which a pod gets secrets that no object holds, or returns "".
func externalSecretSource(pod *corev1.Pod) string {
	for _, volume := range pod.Spec.Volumes {
		if volume.CSI != nil && strings.Contains(volume.CSI.Driver, "secret") {
			return "volume " + volume.Name
		}
	}
	for _, key := range []string{"vault.hashicorp.com/agent-inject", "vault.security.banzaicloud.io/vault-addr"} {
		if value := pod.Annotations[key]; value != "" && value != "false" {
			return "Vault"
		}
	}
	return ""
}

// scrubbed hides the known secrets of a text that is about to be cut, and searched by patterns, which could leave a part of one.
func (e *examination) scrubbed(text string) string { return e.target.Surroundings.Scrubber.Text(text) }

// withhold keeps a container's words for a terminal.
func withhold(found *finding.Finding, unread string, lines ...string) {
	found.TerminalLog = slices.Concat(found.TerminalLog, lines)
	found.LogLeftOut = "The container's own words are left out, and shown only on a terminal: " +
		"they may hold values from " + unread + ", which willrun could not read."
}

// quoteProbe gives a finding the event of a probe that has failed. That of a command or an HTTP request has the container's words.
func (w *installedWorkload) quoteProbe(found *finding.Finding, pod *corev1.Pod, event *corev1.Event) {
	unread := w.learnPodSecrets(pod).either()
	said := quote(w.scrubbed(event.Message))
	if unread == "" || kubeletProbeMessage.MatchString(said) {
		found.Evidence = []string{said}
	} else {
		withhold(found, unread, said)
	}
}

// kubeletProbeMessage matches the failures of probes that the kubelet words itself.
var kubeletProbeMessage = regexp.MustCompile(`^\w+ probe (failed|errored( and resulted in \w+ state)?): ` +
	`(HTTP probe failed with statuscode: \d+|strconv\.Atoi: parsing "[a-z0-9-]+": invalid syntax|` +
	`(Get "[^"?@]*": )?(dial tcp \S+ (connect: )?[a-z/ ]+|context deadline exceeded.*|EOF))$`)
