package snapshot

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
)

func revisionsOf(c *cluster.Cluster) map[types.UID]string {
	revisions := map[types.UID]string{}
	for _, deployment := range cluster.List[appsv1.Deployment](c, "") {
		revisions[deployment.UID] = deployment.Annotations[deploymentutil.RevisionAnnotation]
	}
	return revisions
}

// markEarlierRevision keeps a redacted ReplicaSet that differed only in a credential from passing for its Deployment's present one.
func (w *wanted) markEarlierRevision(set *unstructured.Unstructured) error {
	if set.GetKind() != "ReplicaSet" || set.GetAPIVersion() != "apps/v1" {
		return nil
	}
	owner, revision := metav1.GetControllerOfNoCopy(set), set.GetAnnotations()[deploymentutil.RevisionAnnotation]
	if owner == nil || w.revisions[owner.UID] == "" || w.revisions[owner.UID] == revision {
		return nil
	}
	if spec, err := json.Marshal(set.Object["spec"]); err != nil || !redact.HidesCredential(spec) {
		return err
	}
	return unstructured.SetNestedField(set.Object, revision, "spec", "template", "metadata", "annotations", formatGroup+"/revision")
}
