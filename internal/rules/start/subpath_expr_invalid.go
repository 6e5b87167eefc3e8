package start

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var subPathExprInvalid = finding.Define(finding.Entry{
	Code:    "subpath-expr-invalid",
	Summary: "A mount's subPathExpr does not give a path inside the volume.",
	Explanation: `Each $(NAME) must be a variable of the same container, and must not be empty. The image's own variables do not ` +
		`count. The result must be a relative path without "..". The pod waits in CreateContainerConfigError.`,
	Advice: "Set the variable in the container's env, or correct subPathExpr.",
})

func init() {
	Rules.Add(rule{
		Code: subPathExprInvalid, Stage: finding.Start, Reads: dataReads(), Check: checkSubPathExprs,
		Remedy: editContainer(addPodVariables),
	})
	showsAs(subPathExprInvalid, `missing value for|must not be an absolute path|unable to provision SubPath`)
}

// checkSubPathExprs follows the kubelet's ExpandContainerVolumeMounts and makeMounts.
func checkSubPathExprs(v *rules.View, pod *Pod) {
	for container, at := range pod.containers() {
		variables := sync.OnceValue(func() environment { return pod.environmentOf(v, container) })
		for i, mount := range container.VolumeMounts {
			if mount.SubPathExpr == "" {
				continue
			}
			var missing []string
			expanded := expansion.Expand(mount.SubPathExpr, func(name string) string {
				found, maySet := variables().lookUp(name)
				if (!maySet || found.isKnown && found.value == "") && !slices.Contains(missing, name) {
					missing = append(missing, name)
				}
				if !found.isKnown {
					return "unknown"
				}
				return found.value
			})
			var fault string
			switch {
			case len(missing) > 0:
				fault = "has no value for " + prose.And(missing)
			case path.IsAbs(expanded):
				fault = "gives an absolute path"
			case slices.Contains(strings.Split(expanded, "/"), ".."):
				fault = `gives a path with ".."`
			default:
				continue
			}
			v.Add(finding.Finding{
				Severity: finding.Error, Field: fmt.Sprintf("%s.volumeMounts[%d].subPathExpr", at, i),
				Message: fmt.Sprintf("the subPathExpr %s of container %s %s", mount.SubPathExpr, container.Name, fault),
			})
		}
	}
}

// podFields are the variables whose names say what they are meant to hold.
var podFields = map[string]string{
	"POD_NAME": "metadata.name", "POD_NAMESPACE": "metadata.namespace", "POD_UID": "metadata.uid", "NODE_NAME": "spec.nodeName",
}

func addPodVariables(_ *corev1.PodSpec, container *corev1.Container) string {
	var added []string
	for _, mount := range container.VolumeMounts {
		expansion.Expand(mount.SubPathExpr, func(name string) string {
			isSet := slices.ContainsFunc(container.Env, func(set corev1.EnvVar) bool { return set.Name == name })
			if field := podFields[name]; field != "" && !isSet {
				source := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: field}}
				container.Env, added = append(container.Env, corev1.EnvVar{Name: name, ValueFrom: source}), append(added, name)
			}
			return ""
		})
	}
	if len(added) == 0 {
		return ""
	}
	return fmt.Sprintf("set %s in container %s from the pod's own fields", prose.And(added), container.Name)
}
