package remedy

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/yamledit"
)

// freeRollout lets an old pod go before the new one comes.
func freeRollout(w *workload, found finding.Finding) []Remedy {
	key, rolls := map[string]string{"Deployment": "strategy", "DaemonSet": "updateStrategy"}[w.name.Kind]
	object := w.Object(w.name)
	if found.Code == finding.QuotaExceeded && (w.name.Kind != "Deployment" || w.Cluster.Get(object.GVK.GroupKind(), w.name.Namespace, w.name.Name) == nil) {
		return nil
	}
	at := yamledit.Path{"spec", key}
	strategy := field(w.content, at...)
	if kind := asMap(strategy)["type"]; !rolls || kind != nil && kind != "RollingUpdate" || field(strategy, "rollingUpdate", "maxSurge") == 0.0 {
		return nil
	}
	strategy, err := yamledit.Set(yamledit.Path{"rollingUpdate"}, map[string]any{"maxSurge": 0, "maxUnavailable": 1}).On(strategy)
	if err != nil {
		return nil
	}
	return w.remedy("roll out with maxSurge: 0 and maxUnavailable: 1", "One pod is down during each rollout; with one replica, so is the service.", []Goal{{at, strategy}})
}

// chooseClass gives the claims that have no class that exists the cluster's only one.
func chooseClass(w *workload, _ finding.Finding) (remedies []Remedy) {
	classes := cluster.List[storagev1.StorageClass](w.Cluster, "")
	if len(classes) != 1 {
		return nil
	}
	class := classes[0]
	choose := func(name finding.Object, content any, spec yamledit.Path) {
		named, _ := field(content, spec.To("storageClassName")...).(string)
		if field(content, spec.To("volumeName")...) != nil || named == class.Name || named == "" && field(content, spec.To("storageClassName")...) == nil && volumeutil.IsDefaultAnnotation(class.ObjectMeta) {
			return
		}
		remedies = append(remedies, Remedy{
			Object: name, Summary: "use StorageClass " + class.Name + ", the cluster's only one", Ways: [][]Goal{{{spec.To("storageClassName"), class.Name}}},
			Cost: "The class of a claim cannot be changed later.",
		})
	}
	for i := range asList(field(w.content, "spec", "volumeClaimTemplates")) {
		choose(w.name, w.content, yamledit.Path{"spec", "volumeClaimTemplates", i, "spec"})
	}
	for i, volume := range w.pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			choose(w.name, w.content, w.templatePath.To("spec", "volumes", i, "ephemeral", "volumeClaimTemplate", "spec"))
		} else if volume.PersistentVolumeClaim != nil {
			name := finding.Object{Kind: cluster.KindFor[corev1.PersistentVolumeClaim]().Kind, Namespace: w.name.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}
			if claim := w.Object(name); claim != nil {
				choose(name, contentOf(claim), yamledit.Path{"spec"})
			}
		}
	}
	return remedies
}

// quote puts quotes on a boolean or a number that the API server refuses, or takes them off.
func (s Scene) quote(found finding.Finding) (Remedy, bool) {
	object := s.Object(found.Object)
	if found.Code != finding.WrongType || object == nil || s.Vendors(found.Object) {
		return Remedy{}, false
	}
	// The summary and the diff would show a Secret's values. The finding's advice says what to do.
	if object.GVK.GroupKind() == cluster.KindFor[corev1.Secret]() {
		return Remedy{}, false
	}
	at, value := resolve(contentOf(object), found.Field)
	switch value := value.(type) {
	case bool, float64:
	case string:
		var meant any
		if json.Unmarshal([]byte(value), &meant) != nil || fmt.Sprint(meant) != value {
			return Remedy{}, false
		}
		return Remedy{Object: found.Object, Summary: fmt.Sprintf("write %s without quotes, at %s", value, at), Ways: [][]Goal{{{at, meant}}}, Answers: []finding.Finding{found}}, true
	default:
		return Remedy{}, false
	}
	text := strings.TrimSpace(string(yamledit.Marshal(value)))
	return Remedy{
		Object: found.Object, Summary: fmt.Sprintf("put %s in quotes, at %s", text, at), Ways: [][]Goal{{{at, text}}}, Answers: []finding.Finding{found},
		Cost: map[bool]string{true: "YAML reads yes, on and 1.10 as true and 1.1: see that the text is the one you meant."}[text == "true" || text == "false" || strings.Contains(text, ".")],
	}, true
}
