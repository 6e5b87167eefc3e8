package nodepool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
)

// Karpenter is the Maker of its pools.
const Karpenter = "Karpenter"

// Karpenter's labels.
const (
	poolLabel         = "karpenter.sh/nodepool"
	provisionerLabel  = "karpenter.sh/provisioner-name"
	initializedLabel  = "karpenter.sh/initialized"
	registeredLabel   = "karpenter.sh/registered"
	capacityTypeLabel = "karpenter.sh/capacity-type"
)

// KarpenterKind is the kind of Karpenter's pools, which until v0.32 was Provisioner.
var (
	KarpenterKind   = schema.GroupKind{Group: "karpenter.sh", Kind: "NodePool"}
	provisionerKind = schema.GroupKind{Group: "karpenter.sh", Kind: "Provisioner"}
)

func karpenterPoolOf(node *corev1.Node) string {
	return cmp.Or(node.Labels[poolLabel], node.Labels[provisionerLabel])
}

// MadeByKarpenter reports whether a node is of one of Karpenter's pools.
func MadeByKarpenter(node *corev1.Node) bool { return karpenterPoolOf(node) != "" }

type nodeClaimSpec struct {
	Requirements  []corev1.NodeSelectorRequirement `json:"requirements"`
	Taints        []corev1.Taint                   `json:"taints"`
	StartupTaints []corev1.Taint                   `json:"startupTaints"`
	NodeClassRef  struct {
		Group string `json:"group"`
		Kind  string `json:"kind"`
		Name  string `json:"name"`
	} `json:"nodeClassRef"`
}

type karpenterPool struct {
	Spec struct {
		Template struct {
			Metadata struct {
				Labels map[string]string `json:"labels"`
			} `json:"metadata"`
			Spec nodeClaimSpec `json:"spec"`
		} `json:"template"`
		Limits   corev1.ResourceList `json:"limits"`
		Weight   int                 `json:"weight"`
		Replicas *int                `json:"replicas"`
	} `json:"spec"`
	Status struct {
		Resources  corev1.ResourceList `json:"resources"`
		Conditions []struct {
			Type    string                 `json:"type"`
			Status  metav1.ConditionStatus `json:"status"`
			Message string                 `json:"message"`
		} `json:"conditions"`
	} `json:"status"`
}

func karpenterPools(c *cluster.Cluster) Pools {
	var pools Pools
	for _, object := range slices.Concat(c.List(KarpenterKind, ""), c.List(provisionerKind, "")) {
		custom, ok := object.(*unstructured.Unstructured)
		if !ok {
			continue
		}
		content, label := custom.Object, poolLabel
		if custom.GetKind() == provisionerKind.Kind {
			content, label = asNodePool(content), provisionerLabel
		}
		var written karpenterPool
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &written)
		pool := written.pool(custom.GetName(), label)
		if err != nil {
			pool.Doubt = fmt.Sprintf("%s %s cannot be read: %v", custom.GetKind(), pool.Name, err)
		} else if custom.GetDeletionTimestamp() != nil {
			pool.Closed = "the pool is being deleted"
		}
		pool.adopt(cluster.List[corev1.Node](c, ""), map[string]string{label: pool.Name})
		pools = append(pools, pool)
	}
	return pools
}

// asNodePool moves a Provisioner's fields to where a NodePool has them.
func asNodePool(provisioner map[string]any) map[string]any {
	spec, _ := provisioner["spec"].(map[string]any)
	limits, _ := spec["limits"].(map[string]any)
	return map[string]any{"status": provisioner["status"], "spec": map[string]any{
		"template": map[string]any{"metadata": map[string]any{"labels": spec["labels"]}, "spec": spec},
		"limits":   limits["resources"], "weight": spec["weight"],
	}}
}

// pool follows NewNodeClaimTemplate, and the choice of pools in the provisioner's NewScheduler.
func (k *karpenterPool) pool(name, label string) *Pool {
	claim := k.Spec.Template.Spec
	labels := map[string]string{label: name, initializedLabel: "true", registeredLabel: "true"}
	maps.Copy(labels, k.Spec.Template.Metadata.Labels)
	if class := claim.NodeClassRef; class.Group != "" {
		labels[class.Group+"/"+strings.ToLower(class.Kind)] = class.Name
	}
	pool := &Pool{
		NodeTemplate: surroundings.NodeTemplate{Name: name, Labels: labels, Requirements: claim.Requirements, Taints: claim.Taints},
		Maker:        Karpenter, startupTaints: claim.StartupTaints, weight: k.Spec.Weight, limits: k.Spec.Limits, used: k.Status.Resources,
	}
	for _, condition := range k.Status.Conditions {
		if condition.Type == "Ready" && condition.Status == metav1.ConditionFalse {
			pool.Closed = strings.TrimSuffix("the pool is not ready: "+condition.Message, ": ")
		} else if condition.Type == "Ready" && condition.Status != metav1.ConditionTrue {
			pool.Doubt = fmt.Sprintf("%s has not become ready yet", pool)
		}
	}
	if k.Spec.Replicas != nil {
		pool.Closed = fmt.Sprintf("the pool is static, with replicas: %d, and adds no node for a pod", *k.Spec.Replicas)
	}
	return pool
}
