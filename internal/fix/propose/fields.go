package propose

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/yamledit"
)

// freeRollout lets an old pod go before the new one comes.
func (w *workload) freeRollout(found finding.Finding) []remedy.Remedy {
	key, rolls := map[string]string{"Deployment": "strategy", "DaemonSet": "updateStrategy"}[w.Name.Kind]
	if !rolls || found.Code == finding.QuotaExceeded && (w.isDaemonSet() || !found.OldPodsCount) {
		return nil
	}
	at := yamledit.Path{"spec", key}
	strategy := field(w.Content, at...)
	if kind := asMap(strategy)["type"]; kind != nil && kind != "RollingUpdate" || field(strategy, "rollingUpdate", "maxSurge") == 0.0 {
		return nil
	}
	strategy, err := yamledit.Set(yamledit.Path{"rollingUpdate"}, map[string]any{"maxSurge": 0, "maxUnavailable": 1}).On(strategy)
	if err != nil {
		return nil
	}
	const cost = "One pod is down during each rollout; with one replica, so is the service."
	return w.Propose("roll out with maxSurge: 0 and maxUnavailable: 1", cost, []remedy.Goal{{Field: at, Want: strategy}})
}

// chooseClass gives the claims that have no class that exists the cluster's only one.
func (w *workload) chooseClass() (remedies []remedy.Remedy) {
	classes := cluster.List[storagev1.StorageClass](w.Cluster, "")
	if len(classes) != 1 {
		return nil
	}
	class := classes[0]
	summary := "use StorageClass " + class.Name + ", the cluster's only one"
	choose := func(name finding.Object, content any, spec yamledit.Path) {
		at := spec.To("storageClassName")
		named := field(content, at...)
		hasIt := named == class.Name || named == nil && volumeutil.IsDefaultAnnotation(class.ObjectMeta)
		if !hasIt && field(content, spec.To("volumeName")...) == nil {
			remedies = append(remedies, setField(name, at, class.Name, summary, "The class of a claim cannot be changed later."))
		}
	}
	for i := range asList(field(w.Content, "spec", "volumeClaimTemplates")) {
		choose(w.Name, w.Content, yamledit.Path{"spec", "volumeClaimTemplates", i, "spec"})
	}
	for i, volume := range w.Pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			choose(w.Name, w.Content, w.TemplatePath.To("spec", "volumes", i, "ephemeral", "volumeClaimTemplate", "spec"))
		} else if source := volume.PersistentVolumeClaim; source != nil {
			name := finding.Object{Kind: "PersistentVolumeClaim", Namespace: w.Name.Namespace, Name: source.ClaimName}
			if claim := w.Object(name); claim != nil {
				choose(name, contentOf(claim), yamledit.Path{"spec"})
			}
		}
	}
	return remedies
}

func setField(name finding.Object, at yamledit.Path, value any, summary, cost string) remedy.Remedy {
	return remedy.Remedy{Object: name, Summary: summary, Cost: cost, Ways: [][]remedy.Goal{{{Field: at, Want: value}}}}
}

// quote puts quotes on a boolean or a number that the API server refuses, or takes them off.
func (in Input) quote(found finding.Finding) []remedy.Remedy {
	if found.Code != finding.WrongType {
		return nil
	}
	object := in.Object(found.Object)
	// The summary and the diff would show a Secret's values. The finding's advice says what to do.
	if object == nil || object.GVK.GroupKind() == cluster.KindFor[corev1.Secret]() {
		return nil
	}
	switch at, value := resolve(contentOf(object), found.Field); value := value.(type) {
	case bool, float64:
		text, cost := strings.TrimSpace(string(yamledit.Marshal(value))), ""
		if text == "true" || text == "false" || strings.Contains(text, ".") {
			cost = "YAML reads yes, on and 1.10 as true and 1.1: see that the text is the one you meant."
		}
		return []remedy.Remedy{setField(found.Object, at, text, fmt.Sprintf("put %s in quotes, at %s", text, at), cost)}
	case string:
		var meant any
		if json.Unmarshal([]byte(value), &meant) == nil && fmt.Sprint(meant) == value {
			return []remedy.Remedy{setField(found.Object, at, meant, fmt.Sprintf("write %s without quotes, at %s", value, at), "")}
		}
	}
	return nil
}
