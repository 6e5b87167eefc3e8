package connect

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/rules"
)

// program is a container that runs in the cluster, or that the input brings.
type program struct {
	*Workload
	container *corev1.Container
}

// programIndex has the programs by their image's repository, which has no registry, tag or digest.
type programIndex struct {
	byImage map[string][]program
	images  []string
	found   map[*regexp.Regexp][]program
	// complete is false if pods may exist that were not read. seesOthers is false if all are the input's own.
	complete, seesOthers bool
	// addresses are those of a few pods that have their own.
	addresses []string
}

var (
	podRead = rules.Read{Kind: cluster.KindFor[corev1.Pod](), IfUnread: rules.NoGap}
	// keptFlags are those whose values the rules read of other controllers.
	keptFlags = []string{
		"{controller,ingress}-class", "ingress-class-name", "watch-namespace", "publish-service", "lb-class",
		"providers.kubernetes{i,I}ngress.{ingress{c,C}lass,namespaces,ingress{e,E}ndpoint.published{s,S}ervice}",
	}
)

// programReads are what programs reads. They cover workloadReads.
func programReads() []rules.Read {
	reads := workloadReads()
	for i := range reads {
		reads[i].Fields, reads[i].As = redact.Entries("Container.args", keptFlags), redact.Names
	}
	return reads
}

// programs goes by pods, which a snapshot of one namespace has of all the others too.
func (in *Install) programs(v *rules.View) *programIndex {
	return rules.Memo(v, "programs", func() *programIndex {
		index := &programIndex{byImage: map[string][]program{}, found: map[*regexp.Regexp][]program{}}
		pods, complete := rules.List[corev1.Pod](v, "")
		index.complete = complete && !v.MayExist(cluster.ID{GroupKind: podRead.Kind})
		workloads, seen := slices.Clone(in.Made), map[[2]string]bool{}
		if v.HandWritten() {
			// Someone who writes a Deployment into a snapshot means that it runs.
			all, _ := in.Workloads(v, "")
			workloads = slices.Clone(all)
		}
		for _, pod := range pods {
			key := [2]string{pod.Namespace, pod.Name}
			if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind != "Node" {
				key[1] = owner.Kind + "/" + owner.Name
			}
			if seen[key] || podutil.IsPodTerminal(pod) || in.previous(pod) == nil {
				continue
			}
			seen[key] = true
			if !v.HandWritten() {
				workloads = append(workloads, NewWorkload(cluster.IDOf(pod), pod))
			}
			if pod.Status.PodIP != "" && !pod.Spec.HostNetwork && len(index.addresses) < 64 {
				index.addresses = append(index.addresses, pod.Status.PodIP)
			}
		}
		for _, w := range workloads {
			index.seesOthers = index.seesOthers || w.Sent == nil && !w.Predicted
			for i, container := range w.Pod.Spec.Containers {
				image := repositoryOf(container.Image)
				index.byImage[image] = append(index.byImage[image], program{w, &w.Pod.Spec.Containers[i]})
			}
		}
		index.images = slices.Sorted(maps.Keys(index.byImage))
		return index
	})
}

func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		image = image[:colon]
	}
	if host, rest, hasPath := strings.Cut(image, "/"); hasPath && strings.ContainsAny(host, ".:") {
		return rest
	}
	return image
}

// running returns the programs whose image's repository matches.
func (x *programIndex) running(image *regexp.Regexp) []program {
	found, known := x.found[image]
	if !known {
		for _, name := range x.images {
			if image.MatchString(name) {
				found = append(found, x.byImage[name]...)
			}
		}
		x.found[image] = found
	}
	return found
}

// flag returns the value of the first flag whose name, in any case, is the given one or goes on from it after a dot.
// A flag without a value is "true".
func (p program) flag(name string) (value string, isSet bool) {
	if name == "" {
		return "", false
	}
	words := slices.Concat(p.container.Command, p.container.Args)
	for i, word := range words {
		own, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if own = strings.ToLower(own); !strings.HasPrefix(word, "-") || own != name && !strings.HasPrefix(own, name+".") {
			continue
		}
		if !hasValue {
			if value = "true"; i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
				value = words[i+1]
			}
		}
		return strings.ReplaceAll(value, "$(POD_NAMESPACE)", p.ID.Namespace), true
	}
	return "", false
}

// isUnknownValue is true of a flag's value that a snapshot has not kept, or that a variable fills.
func isUnknownValue(value string) bool { return redact.Is(value) || strings.Contains(value, "$") }
