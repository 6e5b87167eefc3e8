package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// Subject is what a user asks about. With no Kind it is a namespace, and with no Namespace any.
type Subject struct {
	// Kind is a built-in kind, Release, or any other kind in lower case.
	Kind, Namespace, Name string
}

// Release is the Kind of a Helm release.
const Release = "Release"

var (
	podKind     = cluster.KindFor[corev1.Pod]()
	nodeKind    = cluster.KindFor[corev1.Node]()
	claimKind   = cluster.KindFor[corev1.PersistentVolumeClaim]()
	jobKind     = cluster.KindFor[batchv1.Job]()
	cronJobKind = cluster.KindFor[batchv1.CronJob]()

	// workloadKinds has each owner before what it owns.
	workloadKinds = []schema.GroupKind{
		cluster.KindFor[appsv1.Deployment](), cluster.KindFor[appsv1.DaemonSet](), cluster.KindFor[appsv1.StatefulSet](), cronJobKind,
		cluster.KindFor[corev1.ReplicationController](), cluster.KindFor[appsv1.ReplicaSet](), jobKind, podKind,
	}
	shortNames = map[string][]string{
		"Deployment": {"deploy"}, "DaemonSet": {"ds"}, "StatefulSet": {"sts"}, "CronJob": {"cj"}, "ReplicationController": {"rc"},
		"ReplicaSet": {"rs"}, "Job": nil, "Pod": {"po"}, "PersistentVolumeClaim": {"pvc"}, "Namespace": {"ns"}, Release: {"helm"},
	}
	// kindsWithoutWork have neither pods, connections nor a controller's status.
	kindsWithoutWork = []string{"Node", "ConfigMap", "Secret"}
	// otherShortNames are those of the kinds that make no pods.
	otherShortNames = map[string]string{
		"svc": "service", "ing": "ingress", "hpa": "horizontalpodautoscaler", "cert": "certificate", "gtw": "gateway", "hr": "helmrelease",
		"ks": "kustomization", "app": "application", "es": "externalsecret",
	}
)

// ParseSubjects reads arguments as kubectl does: KIND/NAME..., or KIND NAME.... None means the namespace.
func ParseSubjects(arguments []string, namespace string) ([]Subject, error) {
	if len(arguments) == 0 {
		return []Subject{{Namespace: namespace}}, nil
	}
	if kind := arguments[0]; len(arguments) > 1 && !strings.Contains(strings.Join(arguments, ""), "/") {
		names := arguments[1:]
		arguments = nil
		for _, name := range names {
			arguments = append(arguments, kind+"/"+name)
		}
	}
	var subjects []Subject
	for _, argument := range arguments {
		kind, name, _ := strings.Cut(argument, "/")
		if kind == "" || name == "" || strings.Contains(name, "/") {
			return nil, fmt.Errorf("%q is not KIND/NAME, such as deployment/web, job/migrate, release/gatekeeper or namespace/shop",
				argument)
		}
		subject := Subject{Kind: kindNamed(kind), Namespace: namespace, Name: name}
		if subject.Kind == "Namespace" {
			subject = Subject{Namespace: name}
		} else if slices.ContainsFunc(kindsWithoutWork, func(kind string) bool { return spells(subject.Kind, kind) }) {
			return nil, fmt.Errorf("%s makes no pods: name a workload, a pod, a claim, a Helm release or a namespace", argument)
		}
		subjects = append(subjects, subject)
	}
	return subjects, nil
}

func kindNamed(spelling string) string {
	word, group, _ := strings.Cut(strings.ToLower(spelling), ".")
	group = strings.TrimPrefix(strings.TrimPrefix(group, "v1"), ".")
	for kind, short := range shortNames {
		if (spells(word, kind) || slices.Contains(short, word)) && kube.IsBuiltInGroup(group) {
			return kind
		}
	}
	return cmp.Or(otherShortNames[word], word)
}

// spells reports whether a word is a kind in lower case, or its plural.
func spells(word, kind string) bool {
	kind = strings.ToLower(kind)
	return word == kind || word == kind+"s" || word == kind+"es"
}

func (s Subject) String() string {
	kind := s.Kind
	if kind == Release {
		kind = "Helm release"
	}
	switch {
	case s.Kind == "":
		return "Namespace " + s.Namespace
	case s.Namespace == "":
		return kind + " " + s.Name
	default:
		return kind + " " + s.Namespace + "/" + s.Name
	}
}

// AbsentError says that a subject is not in the cluster.
type AbsentError struct {
	Subject Subject
	// Hint is where else it is, or why it may exist all the same.
	Hint string
}

func (e *AbsentError) Error() string {
	if e.Hint == "" {
		return fmt.Sprintf("there is no %s", e.Subject)
	}
	return fmt.Sprintf("there is no %s: %s", e.Subject, e.Hint)
}
