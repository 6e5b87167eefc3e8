package argocd

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

const trackingAnnotation = "argocd.argoproj.io/tracking-id"

// tracked gives the objects the marks by which Argo CD knows them as the Application's. A CRD gets none, and so is never pruned.
func (app *application) tracked(objects []*manifest.Object) ([]*manifest.Object, error) {
	name, tracking := app.instanceName(), app.settings.tracking
	marked := make([]*manifest.Object, len(objects))
	for i, object := range objects {
		if marked[i] = object; install.IsCRD(object) {
			continue
		}
		labels, annotations := map[string]string{}, map[string]string{}
		if tracking.Annotation != "" {
			namespace := cmp.Or(object.Namespace, app.spec.Destination.Namespace)
			annotations[tracking.Annotation] = fmt.Sprintf("%s:%s/%s:%s/%s", name, object.GVK.Group, object.GVK.Kind, namespace,
				object.Name)
		}
		if app.settings.setsLabel && tracking.Annotation == "" {
			labels[tracking.Label] = name
		} else if app.settings.setsLabel {
			labels[tracking.Label] = strings.TrimRight(name[:min(len(name), validation.LabelValueMaxLength)], "-_.")
		}
		one, err := install.WithMetadata([]*manifest.Object{object}, labels, annotations)
		if err != nil {
			return nil, err
		}
		marked[i] = one[0]
	}
	return marked, nil
}

// ownerOf returns the Application whose marks a live object has, or "". An annotation that a controller has copied
// from another object does not count.
func ownerOf(live kube.Object, tracking install.Tracking) string {
	if tracking.Annotation == "" {
		return live.GetLabels()[tracking.Label]
	}
	parts, kind := strings.SplitN(live.GetAnnotations()[tracking.Annotation], ":", 3), kube.KindOf(live)
	if len(parts) < 3 || parts[1] != kind.Group+"/"+kind.Kind {
		return ""
	}
	namespace, name, _ := strings.Cut(parts[2], "/")
	if name != live.GetName() || live.GetNamespace() != "" && namespace != live.GetNamespace() {
		return ""
	}
	return parts[0]
}
